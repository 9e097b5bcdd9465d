// Package lua holds truce's health scripts for Argo CD, and runs any health
// script the way Argo CD does.
//
// Scripts run in worker processes, because gopher-lua cannot recover from
// running out of memory. A worker is the running program started again: this
// package takes it over while it initializes, so neither main nor TestMain
// needs to do anything, and neither runs in a worker.
package lua

import (
	_ "embed" // for the scripts
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Script is a health script.
type Script struct {
	// Name says where the script came from, for errors.
	Name   string
	Source string
	// OpenLibs is Argo CD's useOpenLibs: it adds the string, math, os, io,
	// debug, channel and coroutine libraries.
	OpenLibs bool
}

// Result is a script's answer as Argo CD reads it. Status is empty when the
// script returns nothing usable, which Argo CD does not count as an error.
type Result struct {
	Status  string `json:"status"`
	Message string `json:"message"`
}

// Error reports a script that does not parse, raises, or breaks a limit.
type Error struct {
	Script string
	// Line is 0 when no single line is to blame.
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.Script, e.Cause)
	}
	return fmt.Sprintf("%s:%d: %s", e.Script, e.Line, e.Cause)
}

var (
	//go:embed rollout.lua
	rollout string
	//go:embed analysisrun.lua
	analysisRun string
	//go:embed experiment.lua
	experiment string
)

// Scripts returns truce's own scripts, by the kind that each one judges.
func Scripts() map[schema.GroupKind]Script {
	const group = "argoproj.io"
	return map[schema.GroupKind]Script{
		{Group: group, Kind: "Rollout"}:     {Name: "truce's rollout.lua", Source: rollout},
		{Group: group, Kind: "AnalysisRun"}: {Name: "truce's analysisrun.lua", Source: analysisRun},
		{Group: group, Kind: "Experiment"}:  {Name: "truce's experiment.lua", Source: experiment},
	}
}
