package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var outOfSync = rule{
	id:      finding.OutOfSync,
	summary: "A release shows as drift.",
	cause: `The engine compares the fields that Rollouts writes with Git, so the app reads OutOfSync or drifted while
a release runs, and for some fields ever after. Alerts fire on every release, and real drift hides among them.`,
	remedy: `Add the ignore rules from <<truce generate>>, or run <<truce fix>>. An app that uses stamps needs the rules
from <<truce generate argocd-cm>> in Argo CD's settings.`,
}
