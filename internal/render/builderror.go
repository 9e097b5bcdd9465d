package render

import (
	"errors"

	"github.com/truce-gitops/truce/internal/manifest"
)

// buildError turns an error of Kustomize into one that names a line.
func (p *plan) buildError(root *kustomization, err error) error {
	if _, ok := errors.AsType[*manifest.Error](err); ok {
		return err
	}
	return &manifest.Error{Position: root.locate(""), Cause: err}
}
