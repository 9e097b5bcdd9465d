package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/api/resmap"

	"github.com/truce-gitops/truce/internal/manifest"
	"github.com/truce-gitops/truce/internal/render"
)

func TestLabelsSetAfterTheBuildAreKustomizesOwn(t *testing.T) {
	for _, more := range []string{
		"",
		"- {pairs: {wide: x}, includeSelectors: true}",
		"patches: [{target: {labelSelector: tier=1}, patch: '- {op: add, path: /spec, value: {}}'}]",
		"patchesJson6902: [{target: {name: web}, patch: '- {op: remove, path: /metadata/labels/tier}'}]",
	} {
		r := checkout(t, overlays+"-- labelled/kustomization.yaml --\nresources: [../base]\nlabels:\n- pairs: {tier: '1', flag: 'true'}\n- pairs: {flag: ''}\n"+more)
		late, err := r.Kustomize("labelled", render.KustomizeOptions{})
		require.NoError(t, err)
		// With a last step that could read them, Kustomize has to set them itself.
		own, err := r.Kustomize("labelled", render.KustomizeOptions{Finish: func(resmap.ResMap) error { return nil }})
		require.NoError(t, err)
		assert.Equal(t, manifest.Contents(own.Objects), manifest.Contents(late.Objects), more)
	}
}
