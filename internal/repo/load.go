package repo

import (
	"errors"
	"io"

	"github.com/truce-gitops/truce/internal/config"
)

// Options adjust Load.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Keep selects the kinds that the caller needs whole; nil keeps all.
	Keep func(group, kind string) bool
	// Progress is told how many apps are rendered, and how many are known so far.
	Progress func(done, known int)
}

// Load finds the apps under paths and renders them.
func Load(_ []string, _ config.Config, _ Options) (*Repository, error) {
	return nil, errors.New("finding apps is not implemented yet")
}
