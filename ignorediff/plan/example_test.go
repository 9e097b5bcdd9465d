package plan_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/ignorediff/plan"
)

func ExamplePlan_Apply() {
	app := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"project": "shop"}}}
	proposed := plan.Plan{Settings: []plan.Setting{
		{Path: []string{"syncPolicy", "syncOptions"}, Items: []plan.Item{{Value: "ApplyOutOfSyncOnly=true"}}},
	}}
	configured, err := proposed.Apply(app)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(configured.Object["spec"])
	// Output: map[project:shop syncPolicy:map[syncOptions:[ApplyOutOfSyncOnly=true]]]
}
