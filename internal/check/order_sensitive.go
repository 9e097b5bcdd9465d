package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var orderSensitive = rule{
	id:      finding.OrderSensitive,
	summary: "Flux's paths go by position in a list that also holds items which Rollouts does not own.",
	cause: `A Kustomization's ignore rules are JSON pointers, and Flux copies the live value at the same index. If a commit
moves a claimed route during a release, or inserts one above it, the route gets the weights of whatever held that place
in the cluster. That happens once, even if the same commit updates the pointers, and Rollouts then repairs it.`,
	remedy: `Reorder or insert routes only between releases, and run <<truce fix>> in the same commit. [The guard](../guard.md)
matches routes by name, and needs no rule.`,
}
