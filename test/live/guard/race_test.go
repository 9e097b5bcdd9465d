package guard_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/test/live/cell"
	"github.com/truce-gitops/truce/test/live/rig"
)

// TestRace sends syncs, as fast as the API server takes them, while the real
// controller steps through its weights. Every version of the VirtualService is
// kept, so a stale weight shows however soon it is repaired.
func TestRace(t *testing.T) {
	const steps, syncsPerStep = 20, 10
	g := start(t, rig.Options{})
	g.install(t, "default")
	namespace := g.NewNamespace(t)
	rollout := rig.Ref{Kind: rig.Rollout, Namespace: namespace, Name: "web"}

	deploy := func(image string) (routes *unstructured.Unstructured) {
		manifests := cell.Named(t, "istio-weights")[0].Manifests(t, image)
		var plan []any
		for step := range steps {
			plan = append(plan, map[string]any{"setWeight": int64(4 * (step + 1))}, map[string]any{"pause": map[string]any{}})
		}
		rig.Set(t, manifests[0], plan, "spec", "strategy", "canary", "steps")
		repo := rig.Repo{Dir: t.TempDir()}
		repo.WriteFile(t, "all.yaml", rig.Marshal(t, manifests...))
		for _, object := range rig.Parse(t, string(rig.Truce(t, repo.Dir, "stamp", "all.yaml"))) {
			object.SetNamespace(namespace)
			g.flux.mustApply(t, object)
			if object.GetKind() == rig.VirtualService.Kind {
				routes = object
			}
		}
		return routes
	}
	deploy("web:v1")
	g.Wait(t, rollout, "healthy", rig.InPhase("Healthy"))
	git := deploy("web:v2")
	history := g.Watch(t, rig.RefOf(git))

	// Each sync changes an annotation, so that it is a write that can collide.
	syncs := 0
	for step := range steps {
		g.Wait(t, rollout, fmt.Sprint("paused at step ", step), func(live *unstructured.Unstructured) bool {
			return rig.InPhase("Paused")(live) && rig.Value(live, "status", "currentStepIndex") == int64(2*step+1)
		})
		if step < steps-1 {
			g.Promote(t, rollout)
		}
		// Syncs go on until the step's weight has been written among them.
		for sent, stepped := 0, false; sent < syncsPerStep || !stepped; sent += 2 {
			var group errgroup.Group
			for range 2 {
				syncs++
				object := git.DeepCopy()
				rig.Set(t, object, strconv.Itoa(syncs), "metadata", "annotations", "sync")
				group.Go(func() error { _, err := g.flux.apply(t, object); return err })
			}
			require.NoError(t, group.Wait())
			_, canary := weights(g.Get(t, rig.RefOf(git)))
			stepped = canary >= int64(4*min(step+2, steps))
			require.Less(t, sent, 2000, "the weight of step %d never came", step+1)
		}
	}

	highest, writes := int64(0), map[string]bool{}
	for _, version := range history.Versions(t) {
		stable, canary := weights(version)
		require.GreaterOrEqual(t, canary, highest, "a stale weight in version %s", version.GetResourceVersion())
		require.EqualValues(t, 100, stable+canary)
		highest, writes[version.GetAnnotations()["sync"]] = canary, true
	}
	require.EqualValues(t, 4*steps, highest)
	require.Greater(t, len(writes), 200)
	t.Logf("%d syncs raced %d steps", syncs, steps)
}

func weights(routes *unstructured.Unstructured) (stable, canary int64) {
	destinations := rig.Items(rig.Item(routes, "name", "primary", "spec", "http"), "route")
	stable, _ = rig.Value(destinations[0], "weight").(int64)
	canary, _ = rig.Value(destinations[1], "weight").(int64)
	return stable, canary
}
