package check

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/health"
	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/ignorediff/router"
	"github.com/truce-gitops/truce/internal/tree"
	"github.com/truce-gitops/truce/lua"
)

var pauseBlocksSync = rule{
	id:      finding.PauseBlocksSync,
	summary: "An open-ended pause before a hook or a later wave holds every commit, a revert too.",
	cause: `Argo CD waits for a Rollout to be Healthy before it starts a later wave or a PostSync hook. A Rollout that waits
for a person is Suspended, so the sync stays Running. Argo CD starts no other sync of the app meanwhile, and by default a
sync never times out.

If <<argocd-cm>> in the repository has a health script for Rollouts, truce runs it on the paused Rollout, and reports
nothing when the script answers Healthy.`,
	remedy: `Give the pause a duration, or move the hook or the later wave to another app.

To let the sync go on during the pause, install the scripts from <<truce generate argocd-cm>> and annotate the Rollout
with <<truce.gitops/paused-is-healthy: "true">>. The hook then runs before the release is approved.`,
	perRollout: findBlockingPause,
}

func findBlockingPause(r *rollout) {
	if r.app == nil || r.app.ArgoCD == nil || !r.Release.OpenEnded || r.leftOutOfSyncs() {
		return
	}
	waiting := r.order().After(r.Ref)
	if len(waiting) == 0 || r.pauseReadsHealthy() {
		return
	}
	optIn := fmt.Sprintf("annotate the Rollout with %s: \"true\" and ", health.PausedIsHealthy)
	if r.Release.PausedIsHealthy {
		optIn = ""
	}
	at := r.source.Locate("spec", "strategy", "blueGreen", "autoPromotionEnabled")
	if step := r.openEndedStep(); step >= 0 {
		at = r.source.Locate("spec", "strategy", "canary", "steps", step)
	}
	r.report(finding.PauseBlocksSync, r.Ref, at,
		fmt.Sprintf("Each release waits here for a person, and the sync waits for the release before it goes on to %s. "+
			"Until someone promotes or aborts, no other commit to the app is applied, not even a revert.", listed(waiting, kindAndName)),
		fmt.Sprintf("Put a time limit on the pause, or move what waits to another app. To let it go ahead during the pause, "+
			"%sinstall the health scripts from truce generate argocd-cm.", optIn))
}

// openEndedStep returns the index of the first pause with no duration, or -1.
func (r *rollout) openEndedStep() int {
	if r.Spec.Strategy.Canary == nil {
		return -1
	}
	return slices.IndexFunc(r.Spec.Strategy.Canary.Steps, func(step router.Step) bool { return step.Pause != nil && step.Pause.Duration == nil })
}

// pauseReadsHealthy takes the opt-in at its word when Argo CD's settings were not seen.
func (r *rollout) pauseReadsHealthy() bool {
	if r.platform.ArgoCD == nil {
		return r.Release.PausedIsHealthy
	}
	script, found := r.rolloutScript()
	if !found {
		return false
	}
	return once(&r.memo, r, func() (bool, error) {
		verdict, err := r.sandbox.Run(r.ctx, script, r.paused())
		if _, isFault := errors.AsType[*lua.Error](err); isFault {
			return false, nil
		}
		return health.Status(verdict.Status) == health.Healthy, err
	})
}

// paused returns the Rollout as the cluster shows it at its open-ended pause.
func (r *rollout) paused() *unstructured.Unstructured {
	step, reason := r.openEndedStep(), "CanaryPauseStep"
	if step < 0 {
		reason = "BlueGreenPause"
	}
	status := map[string]any{
		"observedGeneration": "2", "phase": "Paused", "message": reason, "controllerPause": true,
		"currentStepIndex": int64(max(step, 0)), "currentPodHash": "new", "stableRS": "old",
		"pauseConditions": []any{map[string]any{"reason": reason}},
		"conditions": []any{
			map[string]any{"type": "Available", "status": "True", "reason": "AvailableReason"},
			map[string]any{"type": "Paused", "status": "True", "reason": "RolloutPaused"},
			map[string]any{"type": "Progressing", "status": "Unknown", "reason": "RolloutPaused"},
		},
	}
	paused := tree.Apply(r.Object.Object, []tree.Edit{
		{Path: tree.Path{"metadata", "generation"}, Value: int64(2)},
		{Path: tree.Path{"status"}, Value: status},
	})
	return &unstructured.Unstructured{Object: paused.(map[string]any)}
}
