package flux_test

import (
	"encoding/json"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/truce-gitops/truce/ignorediff/flux"
	"github.com/truce-gitops/truce/ignorediff/plan"
	"github.com/truce-gitops/truce/ignorediff/router"
)

func Example() {
	var objects []*unstructured.Unstructured
	err := yaml.Unmarshal([]byte(`
- {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: cart}, spec: {strategy: {blueGreen: {activeService: cart}}}}
- {apiVersion: v1, kind: Service, metadata: {name: cart}, spec: {selector: {app: cart}}}
`), &objects)
	if err != nil {
		log.Fatal(err)
	}
	analysis, err := router.Analyze(objects, router.Options{Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	inventory := analysis.Inventory(objects, "shop")

	app := flux.NewApp(flux.Kustomization)
	for _, found := range app.Judge(inventory) {
		fmt.Println(found.ID)
	}
	rules, err := json.Marshal(app.Plan(inventory, plan.Options{}).Spec()["ignore"])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("ignore: %s\n", rules)
	// Output:
	// canary-reverted
	// health-unchecked
	// ignore: [{"paths":["/spec/selector"],"target":{"group":"^$","kind":"Service","namespace":"shop","name":"cart"}}]
}
