package guard_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/truce-gitops/truce/internal/claimtest"
)

func TestEveryStateHolds(t *testing.T) {
	for _, sample := range claimtest.Samples(t) {
		t.Run(sample.Name, func(t *testing.T) {
			for _, state := range sample.States() {
				live := claimtest.Copy(state.Live)
				assert.Equal(t, live, synced(t, sample.Object, live), state.Phase)
			}
		})
	}
}
