package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var canaryReverted = rule{
	id:      finding.CanaryReverted,
	summary: "A sync resets fields that Rollouts owns, in the middle of a release.",
	cause: `Rollouts runs a release by editing objects that are also in Git. Here a re-sync, self-heal, a Flux
interval, a Helm upgrade or a commit to some other object puts Git's values back.

| Reset field | What happens |
|---|---|
| A blue-green Service's selector | The Service selects every version, and the Rollout promotes without approval |
| Route weights or subset labels | Traffic jumps to Git's split until Rollouts next writes, up to 15 minutes on some routers |
| A header or mirror route | It is gone for the rest of the release, once its step has passed |
| Replicas | Pods drop to Git's count, or a Deployment that was scaled down starts again |

On Argo CD an ignore rule alone does not prevent this. It hides the diff, and each sync still applies Git's values.`,
	remedy: `Run <<truce fix>>, or merge the output of <<truce generate argocd>> or <<truce generate flux>> into the
app that applies the object. Where no rule can hold the fields and still let Git edits through, install
[the guard](../guard.md).`,
}
