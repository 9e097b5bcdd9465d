package live_test

import (
	"os"
	"testing"

	"github.com/truce-gitops/truce/test/live/cell"
)

func TestMain(m *testing.M) { os.Exit(cell.Main(m)) }
