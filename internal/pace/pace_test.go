package pace

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheHeapGrowsByAFixedAmountAndAShare(t *testing.T) {
	for inUse, want := range map[uint64]int{0: 1250, 48 * mib: 150, 4800 * mib: 51} {
		percent, limit := usual.settings(inUse)
		assert.Equal(t, want, percent)
		assert.EqualValues(t, math.MaxInt64, limit)
	}
}

func TestTheCapGivesWayBeforeTheCollectorThrashes(t *testing.T) {
	_, limit := Capped.settings(100 * mib)
	assert.EqualValues(t, 150*mib, limit)
	percent, limit := Capped.settings(120 * mib)
	assert.Equal(t, 90, percent)
	assert.EqualValues(t, math.MaxInt64, limit)
}
