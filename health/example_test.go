package health_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/health"
	"github.com/truce-gitops/truce/lua"
)

func ExampleRunner_Evaluate() {
	runner, err := health.NewRunner(health.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer runner.Close()

	run := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "argoproj.io/v1alpha1",
		"kind":       "AnalysisRun",
		"status":     map[string]any{"phase": "Failed"},
	}}
	for _, engine := range []health.Engine{health.ArgoCD, health.Flux} {
		verdict, _ := runner.Evaluate(context.Background(), engine, run)
		fmt.Println(engine, verdict)
	}
	// Output:
	// argocd Degraded "the analysis failed"
	// flux Failed
}

func ExampleAuditLua() {
	script := lua.Script{Name: "health.lua", Source: `return {status = "Healthy"}`}
	mistakes, err := health.AuditLua(context.Background(), script, health.AuditOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the script", mistakes[0])
	// Output: the script reads an aborted Rollout as Healthy, not Degraded
}
