package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var selectorFrozen = rule{
	id:      finding.SelectorFrozen,
	summary: "Flux ignores a Service's whole selector, so changing it takes a manual step.",
	cause: `Rollouts adds its hash to the Service's selector. A Kustomization cannot ignore that key alone, because the
next apply fails on a key that Git lacks. So the rule covers <</spec/selector>>, and a Git edit to the selector's
other labels is not applied. Every other field of the Service still follows Git.`,
	remedy: `Nothing, until you change the selector. Then make the same change in the cluster with <<kubectl patch>>,
between releases. With [the guard](../guard.md) the rule is not needed.`,
}
