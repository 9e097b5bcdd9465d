package fix_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/test/live/cell"
	"github.com/truce-gitops/truce/test/live/rig"
)

// keepsCanary takes a repaired repository through a release. Between them the
// setups need every kind of edit: rules, both sync options and a patch.
func keepsCanary(t *testing.T, engine rig.Engine) {
	fixed := cell.Configuration{Name: "fix", Apply: func(t testing.TB, app *rig.App) { app.Truce(t, "fix") }}
	setups := cell.Named(t, "blue-green", "istio-weights", "istio-subsets", "autoscaler")
	cell.Each(t, engine, fixed, setups, func(t *testing.T, c cell.Cell) {
		outcome := c.Observe(t)
		assert.False(t, outcome.Promoted, "v2 went live without approval")
		for _, id := range []finding.ID{finding.CanaryReverted, finding.EditDropped, finding.OutOfSync} {
			assert.False(t, outcome.Broke(id), "%v", outcome.Breaks)
		}
	})
}
