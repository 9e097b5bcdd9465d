package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var ruleInvalid = rule{
	id:      finding.RuleInvalid,
	summary: "An ignore rule does not compile, or makes an apply fail.",
	cause: `On Argo CD, a jq expression that does not compile is a ComparisonError, which blocks every sync of the app.
In <<argocd-cm>> it blocks every app.

On Flux, a bad regular expression or selector in a target fails the apply. So does a path that is in the cluster
and not in Git, such as the hash key in a selector, or an index that an inserted route has shifted. That failure is
latent: it comes with the next change to the object.`,
	remedy: `Correct the rule, or replace it with the output of <<truce generate --app>>.`,
}
