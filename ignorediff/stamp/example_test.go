package stamp_test

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/truce-gitops/truce/ignorediff/router"
	"github.com/truce-gitops/truce/ignorediff/stamp"
)

func Example() {
	var rollout, service unstructured.Unstructured
	_ = yaml.Unmarshal([]byte(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: checkout}
spec: {strategy: {blueGreen: {activeService: checkout}}}`), &rollout)
	_ = yaml.Unmarshal([]byte(`{apiVersion: v1, kind: Service, metadata: {name: checkout}}`), &service)

	analysis, _ := router.Analyze([]*unstructured.Unstructured{&rollout, &service}, router.Options{})
	fields := analysis.Targets[0].Fields()
	fmt.Println(stamp.Inspect(&service, fields))
	stamp.Apply(&service, fields)
	fmt.Println(stamp.Inspect(&service, fields))
	fmt.Println(service.GetAnnotations()[stamp.Annotation])
	// Output:
	// missing
	// current
	// v1
	// managed-by
	// selector
	// end
}
