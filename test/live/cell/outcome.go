package cell

import (
	"slices"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/finding"
)

// A Break is one broken promise.
type Break struct {
	// Object is "Kind/name".
	Object string
	ID     finding.ID
}

// String returns "ID Kind/name".
func (b Break) String() string { return string(b.ID) + " " + b.Object }

// promises are the findings that a cell can observe: one for each of the four
// promises, and the price of keeping the first with ApplyOutOfSyncOnly.
var promises = []finding.ID{finding.CanaryReverted, finding.EditDropped, finding.CanaryResetOnEdit, finding.OutOfSync, finding.GateSkipped}

// An Outcome is what a cell observed.
type Outcome struct {
	// Breaks is empty when every promise was kept.
	Breaks []Break
	// Promoted is set when v2 went live without approval.
	Promoted bool
}

// Broke reports whether a promise was broken on any object.
func (o Outcome) Broke(id finding.ID) bool {
	return slices.ContainsFunc(o.Breaks, func(b Break) bool { return b.ID == id })
}

func sorted(breaks []Break) []Break {
	slices.SortFunc(breaks, func(a, b Break) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(breaks)
}
