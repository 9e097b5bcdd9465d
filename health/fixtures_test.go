package health_test

import (
	"testing"

	"github.com/truce-gitops/truce/health"
	"github.com/truce-gitops/truce/health/healthtest"
)

// A new case is a fixture and an entry in the health_test.yaml beside it.
func TestOwnScripts(t *testing.T) {
	healthtest.Run(t, health.Options{}, "testdata")
}
