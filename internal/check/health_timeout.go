package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var healthTimeout = rule{
	id:      finding.HealthTimeout,
	summary: "Flux gives up before a Rollout's steps can end.",
	cause: `The app's timeout is shorter than the Rollout's pauses and analyses, or the Rollout waits for a person. A
Kustomization reads not Ready until a later try. A HelmRelease fails the upgrade, and its remediation may roll back a
healthy canary.`,
	remedy: `Set the <<timeout>> from <<truce generate flux>>, or run <<truce fix>>. For an open-ended pause, annotate the
Rollout with <<truce.gitops/paused-is-healthy: "true">>.

A waiting Kustomization holds back the next commit, a revert too. Lengthen its timeout only with the controller's
<<CancelHealthCheckOnNewRevision>> feature gate on.`,
}
