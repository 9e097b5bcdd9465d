package render

import (
	"encoding/json"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
)

// lateLabels are labels that are set after the build rather than by it.
// Kustomize spends longer on configuring its label plugins than on any other.
type lateLabels []types.Label

// deferLabels takes the labels out of the root kustomization, if they go on
// metadata alone and no later step could read them.
func (p *plan) deferLabels(root *kustomization) (lateLabels, error) {
	reachesFurther := func(label types.Label) bool {
		return label.IncludeSelectors || label.IncludeTemplates || label.IncludeVolumeClaimTemplates || len(label.FieldSpecs) > 0
	}
	addsFields := func(k *kustomization) bool { return len(k.Configurations)+len(k.Crds)+len(k.Vars) > 0 } //nolint:staticcheck // Repositories still use it.
	later := len(root.CommonLabels) + len(root.PatchesJson6902) + len(root.Replacements) +                 //nolint:staticcheck // Repositories still use them.
		len(root.Transformers) + len(root.Validators) + len(root.BuildMetadata)
	if len(root.Labels) == 0 || later > 0 || p.Finish != nil || addsFields(root) ||
		slices.ContainsFunc(root.Labels, reachesFurther) || slices.ContainsFunc(p.visited, addsFields) {
		return nil, nil
	}
	var served types.Kustomization
	if err := json.Unmarshal(p.files[root.path], &served); err != nil {
		return nil, err
	}
	served.Labels = nil
	return root.Labels, p.serve(root, served)
}

func (l lateLabels) set(content map[string]any) {
	metadata, _ := content["metadata"].(map[string]any)
	for _, label := range l {
		for key, value := range label.Pairs {
			labels, ok := metadata["labels"].(map[string]any)
			if !ok {
				labels = map[string]any{}
				metadata["labels"] = labels
			}
			labels[key] = value
		}
	}
}
