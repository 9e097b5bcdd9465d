package claim_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

func ExampleTarget_States() {
	name := claim.Trait{Name: "name", Path: []string{"name"}}
	weights := &claim.Shape{
		Change: claim.Overwrite,
		Path:   []claim.Step{{Key: "backends", Traits: []claim.Trait{name}}, {Key: "weight"}},
	}
	target := claim.Target{
		Object: &unstructured.Unstructured{Object: map[string]any{"backends": []any{
			map[string]any{"name": "stable", "weight": 100},
			map[string]any{"name": "canary"},
		}}},
		Claims: []claim.Claim{{Writes: []claim.Write{
			{Field: weights.At(name.Is("stable")), Resting: 100, Midway: 80},
			{Field: weights.At(name.Is("canary")), Resting: 0, Midway: 20},
		}}},
	}
	field := target.Fields()[0]
	fmt.Println(field)
	for _, state := range target.States() {
		fmt.Println(state.Phase, field.Values(state.Live))
	}
	// Output:
	// backends[name=canary|stable].weight
	// resting [100 0]
	// shifting [80 20]
}
