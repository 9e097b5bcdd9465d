package cell

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/test/live/rig"
)

// report is the part of truce's JSON that predicts an outcome.
type report struct {
	Findings []struct {
		ID     finding.ID
		Object struct{ Kind, Name string }
	}
}

func (r report) breaks() []Break {
	var breaks []Break
	for _, found := range r.Findings {
		if slices.Contains(promises, found.ID) {
			breaks = append(breaks, Break{found.Object.Kind + "/" + found.Object.Name, found.ID})
		}
	}
	return sorted(breaks)
}

// Predict returns the promises that `truce check` says the app's repository breaks.
func Predict(t testing.TB, app *rig.App, flags ...string) []Break {
	t.Helper()
	var output struct {
		report
		Rollouts []struct{ Name, Coverage string }
	}
	stdout := app.Truce(t, append([]string{"check", "-o", "json"}, flags...)...)
	require.NoError(t, json.Unmarshal(stdout, &output), "%s", stdout)
	// A check that did not understand the app would find nothing wrong with it.
	require.NotEmpty(t, output.Rollouts, "%s", stdout)
	for _, rollout := range output.Rollouts {
		require.Equal(t, "full", rollout.Coverage, "%s", stdout)
	}
	return output.breaks()
}
