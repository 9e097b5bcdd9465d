package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var ruleTooWide = rule{
	id:      finding.RuleTooWide,
	summary: "A rule on a claimed object hides more than the engine makes necessary.",
	cause: `The rule covers fields that Rollouts never writes, such as a whole route list or another team's backend.
A change to those fields in the cluster is neither shown nor corrected.`,
	remedy: `Narrow the rule to the output of <<truce generate --app>>, or run <<truce fix --also rule-too-wide>>.`,
}
