package main

import (
	"os"
	"runtime/debug"

	_ "github.com/truce-gitops/truce/internal/ballast"
)

// With the ballast to space out collections of a small heap, a large one may
// grow by half between them instead of doubling.
func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}

// collectLess spaces collections out further until the returned function is
// called. Building apps makes much garbage and keeps little.
func collectLess() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(85)
	return func() { debug.SetGCPercent(before) }
}
