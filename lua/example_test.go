package lua_test

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/lua"
)

func ExampleSandbox() {
	var sandbox lua.Sandbox
	defer sandbox.Close()
	script := lua.Script{Name: "health.lua", Source: `return {status = obj.status.ready and "Healthy" or "Progressing"}`}

	ready := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"ready": true}}}
	result, _ := sandbox.Run(context.Background(), script, ready)
	fmt.Println(result.Status)

	_, err := sandbox.Run(context.Background(), script, &unstructured.Unstructured{Object: map[string]any{}})
	fmt.Println(err)
	// Output:
	// Healthy
	// health.lua:1: attempt to index a non-table object(nil) with key 'ready'
}
