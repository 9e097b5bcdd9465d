// Package health tells how Argo CD and Flux read an object's health. It holds
// truce's CEL expressions for Flux, and a runner for test suites in the layout
// of Argo CD's resource_customizations.
package health

import (
	"cmp"
	"errors"
	"fmt"
)

// Engine is a GitOps engine.
type Engine string

// The engines.
const (
	ArgoCD Engine = "argocd"
	Flux   Engine = "flux"
)

// Status is a verdict in an engine's own word. It is empty for a Lua script
// that returns nothing usable.
type Status string

// Argo CD's words.
const (
	Healthy     Status = "Healthy"
	Progressing Status = "Progressing"
	Suspended   Status = "Suspended"
	Degraded    Status = "Degraded"
	Missing     Status = "Missing"
)

// Flux's words.
const (
	Current    Status = "Current"
	InProgress Status = "InProgress"
	Failed     Status = "Failed"
)

// Unknown is what both engines show when a script or an expression fails.
const Unknown Status = "Unknown"

// Verdict is what an engine makes of one object.
type Verdict struct {
	Status  Status `json:"status"`
	Message string `json:"message"`
}

// String returns the status and, in quotes, the message if there is one.
func (v Verdict) String() string {
	status := cmp.Or(string(v.Status), "(no status)")
	if v.Message == "" {
		return status
	}
	return fmt.Sprintf("%s %q", status, v.Message)
}

// ErrNoScript reports a kind that has no Lua script, or no CEL expressions.
var ErrNoScript = errors.New("no health script")
