package check

import (
	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/ignorediff/stamp"
)

var stampStale = rule{
	id:      finding.StampStale,
	summary: "An object's stamp does not state what Rollouts owns of it.",
	cause: `Reported with <<--guard>>. The guard protects what the stamp lists. After a route or a Service is added or renamed,
the new fields are reset by a sync, and the guard keeps Git from changing the old ones. A stamp that cannot be read
protects nothing.

A stamp on an object that no Rollout claims is reported too, unless the Rollout might be in something that was skipped.`,
	remedy: `Run <<truce fix --guard>> or <<truce stamp>> again. Both remove a stamp that is no longer needed.`,
	perApp: findLeftoverStamps,
}

// findLeftoverStamps covers the objects that the engine's model never sees, since nothing claims them.
func findLeftoverStamps(s *scope) {
	if !s.app.guarded() {
		return
	}
	for _, e := range s.entries {
		if s.targets[e.ref] == nil && stamp.Inspect(e.Unstructured, nil) == stamp.Stale && !s.mayHaveUnseenClaims(e.ref) {
			s.record(finding.New(finding.StampStale, e.ref,
				"It has a stamp, but no Rollout claims it. The guard keeps Git from changing the fields that the stamp lists.",
				"Remove the stamp: run truce fix --guard, or pass the manifests through truce stamp."),
				e.Locate("metadata", "annotations", stamp.Annotation))
		}
	}
}
