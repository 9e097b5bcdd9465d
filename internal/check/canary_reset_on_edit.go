package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var canaryResetOnEdit = rule{
	id:      finding.CanaryResetOnEdit,
	summary: "A commit that edits the shared object itself resets the release's fields.",
	cause: `Re-syncs and unrelated commits leave the object alone. But when Git changes the object, the engine
applies all of it, with Git's weights and selectors. Rollouts repairs weights and subset labels. It does not
bring back a header or mirror route whose step has passed.

For lists in custom resources, this is the best that Argo CD's ignore rules can do without dropping Git edits.`,
	remedy: `Install [the guard](../guard.md), which carries the fields over on every write. Or edit the object only
between releases, and suppress the finding with that reason.`,
}
