package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var parentFrozen = rule{
	id:      finding.ParentFrozen,
	summary: "Flux ignores the map around a field that Rollouts adds, so changing that map takes a manual step.",
	cause: `A Kustomization can only ignore a path that exists in Git. For a key that Rollouts adds, such as the hash in
an Istio subset's labels, the rule covers the nearest parent that Git has. Git edits inside that parent are not
applied. The rest of the object still follows Git.`,
	remedy: `Nothing, until you edit that part of the object. Then make the same change in the cluster, between
releases. With [the guard](../guard.md) the rule is not needed.`,
}
