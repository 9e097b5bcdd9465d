package live_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/test/live/rig"
)

const scriptedRelease = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front}}
    spec: {containers: [{name: web, image: "web:v1"}]}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web, tier: front}}
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  strategy:
    canary:
      steps: [{setWeight: 50}, {pause: {duration: 1}}, {pause: {}}]
`

type scriptVerdict struct{ Status, Message string }

// The fixtures of the health scripts are synthetic. This holds the scripts
// to every version that the real controller gives a Rollout, however brief.
func TestHealthScriptsOnEveryVersionOfARelease(t *testing.T) {
	cluster := rig.Start(t, rig.Options{})
	objects, namespace := rig.Parse(t, scriptedRelease), cluster.NewNamespace(t)
	for _, object := range objects {
		object.SetNamespace(namespace)
	}
	workload, rollout := rig.RefOf(objects[0]), rig.RefOf(objects[1])
	history := cluster.Watch(t, rollout)
	waitFor := func(phase string) { cluster.Wait(t, rollout, phase, rig.InPhase(phase)) }
	waitForLastPause := func() {
		cluster.Wait(t, rollout, "at its last step", func(version *unstructured.Unstructured) bool {
			return rig.Value(version, "status", "currentStepIndex") == int64(2) && rig.Value(version, "status", "pauseConditions") != nil
		})
	}

	cluster.Apply(t, objects...)
	waitFor("Healthy")
	cluster.Patch(t, workload, `spec: {template: {spec: {containers: [{name: web, image: "web:v2"}]}}}`)
	waitForLastPause()
	cluster.Abort(t, rollout)
	waitFor("Degraded")
	cluster.PatchStatus(t, rollout, "status: {abort: false}")
	waitForLastPause()
	cluster.Promote(t, rollout)
	waitFor("Healthy")
	cluster.Patch(t, workload, `spec: {template: {metadata: {labels: {tier: unselected}}}}`)
	waitFor("Degraded")

	versions := history.Versions(t)
	lua, cel := evaluateHealth(t, versions, "argocd"), evaluateHealth(t, versions, "flux")
	inFluxWords := map[string]string{"Healthy": "Current", "Degraded": "Failed", "Progressing": "InProgress", "Suspended": "InProgress"}
	var story []string
	for i, version := range versions {
		assert.Equal(t, inFluxWords[lua[i].Status], cel[i].Status, "version %d: %v", i, lua[i])
		if lua[i].Status == "Healthy" {
			assert.True(t, rig.InPhase("Healthy")(version), "version %d", i)
		}
		story = append(story, fmt.Sprintf("%s: %s", lua[i].Status, lua[i].Message))
	}

	rest := story
	for _, want := range []string{
		"Progressing: waiting for the controller to see the new spec",
		"Healthy: ",
		"Progressing: waiting for the controller to see the new workload",
		"Suspended: Step 2 of 3, weight 50%: timed pause of 1s",
		"Suspended: Step 3 of 3, weight 50%: manual pause, waiting to be promoted",
		"Degraded: an abort was requested",
		"Degraded: Rollout aborted update to revision 2",
		"Progressing: retrying after an abort",
		"Progressing: Step 3 of 3, weight 50%: resuming after a pause",
		"Healthy: ",
	} {
		i := slices.Index(rest, want)
		require.GreaterOrEqual(t, i, 0, "%q is missing or out of order in %q", want, story)
		rest = rest[i+1:]
	}
	assert.Contains(t, story[len(story)-1], `Degraded: The Rollout "web" is invalid`)
}

func evaluateHealth(t *testing.T, versions []*unstructured.Unstructured, engine string) []scriptVerdict {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "versions.yaml"), []byte(rig.Marshal(t, versions...)), 0o600))
	var verdicts []scriptVerdict
	require.NoError(t, json.Unmarshal(rig.Truce(t, dir, "health", "eval", "versions.yaml", "--engine", engine, "-o", "json"), &verdicts))
	require.Len(t, verdicts, len(versions))
	return verdicts
}
