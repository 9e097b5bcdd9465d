package healthtest_test

import (
	"testing"

	"github.com/truce-gitops/truce/health"
	"github.com/truce-gitops/truce/health/healthtest"
)

func TestRun(t *testing.T) {
	healthtest.Run(t, health.Options{FluxScript: "../../examples/health/flux.yaml"}, "../../examples/health")
}

// Run needs a *testing.T, so this is the body of a test such as TestHealth.
func ExampleRun() {
	_ = func(t *testing.T) {
		healthtest.Run(t, health.Options{ArgoCDCM: "argocd/argocd-cm.yaml"}, "health-checks")
	}
}
