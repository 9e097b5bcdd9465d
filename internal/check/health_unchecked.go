package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var healthUnchecked = rule{
	id:      finding.HealthUnchecked,
	summary: "Flux never looks at a Rollout, so an aborted release reads Ready.",
	cause: `The app turns Ready as soon as the Rollout is applied. No alert fires when the release aborts, and apps that
depend on this one go ahead. <<healthCheckExprs>> alone changes nothing: it needs <<wait>> or <<healthChecks>>.`,
	remedy: `On Flux 2.9 or later, add the <<healthChecks>> and <<healthCheckExprs>> from <<truce generate flux>>, or run
<<truce fix>>. On older versions, alert on the Rollout itself with Rollouts' notifications.`,
}
