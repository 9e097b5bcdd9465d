package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var restingWeight = rule{
	id:      finding.RestingWeight,
	summary: "Git gives the canary traffic between releases.",
	cause: `The canary's weight in Git is above zero, or it is left out on a router whose default is not zero. Git's
weights apply when the object is created, and whenever a sync resets it. The canary then gets that share, whatever
step it is at and even after an abort. With no weights at all, Traefik and Gateway API split evenly.`,
	remedy: `In Git, give the stable side weight 100 and the canary weight 0. Ping-pong Rollouts are not reported, since
their Services swap roles.`,
}
