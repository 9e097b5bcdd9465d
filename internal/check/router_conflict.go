package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var routerConflict = rule{
	id:      finding.RouterConflict,
	summary: "Git holds something that the router deletes, overwrites or refuses to work with.",
	cause: `Rollouts and the engine undo each other's writes, and no ignore rule can settle it. Examples are a route in Git
that has the name of a managed route, an Istio subset that Rollouts drops, and an ALB action annotation that Rollouts
replaces. The message names the case.`,
	remedy: `Change the manifest as the finding says: rename the item, move it to another object, or use the Rollout's own
setting for it.`,
}
