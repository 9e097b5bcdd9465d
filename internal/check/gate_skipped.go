package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var gateSkipped = rule{
	id:      finding.GateSkipped,
	summary: "Hooks or later waves do not wait for the release.",
	cause: `With <<workloadRef>>, a release commit changes the Deployment and leaves the Rollout as it is.
<<ApplyOutOfSyncOnly=true>> then leaves the Rollout out of the sync, so nothing waits for its health. Later waves
and PostSync hooks run while the canary is still at its first step.`,
	remedy: `Protect the release with [the guard](../guard.md) and remove <<ApplyOutOfSyncOnly>>. Or move the pod template
into the Rollout, so that each release changes it.`,
}
