package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var ruleTooWide = rule{
	id:      finding.RuleTooWide,
	summary: "A rule on a claimed object hides more than the engine makes necessary.",
	cause: `The rule covers fields that Rollouts never writes, such as a whole route list or another team's backend.
A change to those fields in the cluster is neither shown nor corrected.`,
	remedy: `Replace the rule with those that <<truce generate>> prints. If it also drops Git edits,
<<truce fix --also edit-dropped>> does that for you.`,
}
