package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var healthUnreadable = rule{
	id:      finding.HealthUnreadable,
	summary: "Flux waits for a Rollout whose health it can never read.",
	cause: `A Rollout's <<status.observedGeneration>> is a string, and Flux's built-in check fails on it. With
<<wait: true>>, a <<healthChecks>> entry, or the default wait of a HelmRelease from Flux 2.8, every reconcile runs
into its timeout although the Rollout is healthy. Dependent apps never start, and a HelmRelease may roll back.

Before Flux 2.9 the same error comes before any expression runs, so <<healthCheckExprs>> cannot help.`,
	remedy: `On Flux 2.9 or later, add the <<healthCheckExprs>> from <<truce generate flux>>, or run <<truce fix>>. On older
versions keep the Rollout out of <<wait>> and <<healthChecks>>, and give a HelmRelease <<waitStrategy.name: legacy>>.`,
}
