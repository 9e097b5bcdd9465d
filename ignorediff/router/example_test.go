package router_test

import (
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/truce-gitops/truce/ignorediff/router"
)

func ExampleAnalyze() {
	var rollout unstructured.Unstructured
	err := yaml.Unmarshal([]byte(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: cart}
spec:
  strategy:
    canary:
      stableService: cart-stable
      canaryService: cart-canary
      trafficRouting:
        traefik: {weightedTraefikServiceName: cart}
`), &rollout)
	if err != nil {
		log.Fatal(err)
	}
	analysis, err := router.Analyze([]*unstructured.Unstructured{&rollout}, router.Options{Namespace: "shop"})
	if err != nil {
		log.Fatal(err)
	}
	for _, target := range analysis.Targets {
		fmt.Println(target.Ref, target.Fields()[0])
	}
	// Output:
	// Service shop/cart-canary spec.selector["rollouts-pod-template-hash"]
	// Service shop/cart-stable spec.selector["rollouts-pod-template-hash"]
	// TraefikService shop/cart spec.weighted.services[name=cart-canary|cart-stable].weight
}
