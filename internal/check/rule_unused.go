package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var ruleUnused = rule{
	id:      finding.RuleUnused,
	summary: "A rule that truce wrote no longer matches a claim.",
	cause: `<<truce fix>> marks the rules that it writes. This one protects nothing any more: its object or route was
renamed or removed, no Rollout claims it now, or the guard has made it needless. It may still hide drift. Your own rules
are never reported, nor is a rule whose Rollout might be in something that was skipped.`,
	remedy: `Run <<truce fix>>, which removes it.

Where the app has <<RespectIgnoreDifferences>> and client-side apply, removing a rule can delete live values. Follow
[Removing a rule](../argocd.md#removing-a-rule) there.`,
}
