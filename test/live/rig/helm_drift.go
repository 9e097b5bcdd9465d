package rig

import (
	"encoding/json"
	"slices"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// resync is an interval of helm-controller: no upgrade, but drift is corrected.
func (h *helmRelease) resync(t testing.TB) error {
	t.Helper()
	diffs := h.detectDrift(t)
	if h.definition.GetDriftDetection().GetMode() != helmv2.DriftDetectionEnabled {
		return nil
	}
	for _, diff := range diffs {
		patch, err := json.Marshal(diff.Patch)
		require.NoError(t, err)
		if err := h.client.Patch(t.Context(), diff.DesiredObject, client.RawPatch(types.JSONPatchType, patch), client.FieldOwner(helmFieldManager)); err != nil {
			return err
		}
	}
	return nil
}

func (h *helmRelease) drift(t testing.TB) []string {
	t.Helper()
	h.detectDrift(t)
	drifted := h.drifted
	h.drifted = nil
	slices.Sort(drifted)
	return slices.Compact(drifted)
}

// detectDrift returns the objects that differ from the last release.
func (h *helmRelease) detectDrift(t testing.TB) jsondiff.DiffSet {
	t.Helper()
	detection := h.definition.GetDriftDetection()
	if !detection.MustDetectChanges() {
		return nil
	}
	objects := Parse(t, h.last.Manifest)
	require.NoError(t, normalize.UnstructuredList(objects))
	for _, object := range objects {
		object.SetNamespace(h.last.Namespace)
		// Helm adds these as it writes, so they are not in the stored manifest.
		Set(t, object, "Helm", "metadata", "labels", "app.kubernetes.io/managed-by")
		Set(t, object, h.last.Name, "metadata", "annotations", "meta.helm.sh/release-name")
		Set(t, object, h.last.Namespace, "metadata", "annotations", "meta.helm.sh/release-namespace")
	}

	var rules jsondiff.IgnoreRules
	for _, rule := range detection.Ignore {
		var selector *jsondiff.Selector
		if target := rule.Target; target != nil {
			selector = &jsondiff.Selector{
				Group: target.Group, Version: target.Version, Kind: target.Kind, Namespace: target.Namespace, Name: target.Name,
				LabelSelector: target.LabelSelector, AnnotationSelector: target.AnnotationSelector,
			}
		}
		rules = append(rules, jsondiff.IgnoreRule{Paths: rule.Paths, Selector: selector})
	}

	diffs, err := jsondiff.UnstructuredList(t.Context(), h.client, objects, rules,
		jsondiff.FieldOwner(helmFieldManager), jsondiff.Rationalize(true),
		jsondiff.ExclusionSelector{helmv2.DriftDetectionMetadataKey: helmv2.DriftDetectionDisabledValue})
	require.NoError(t, err)
	diffs = slices.DeleteFunc(diffs, func(diff *jsondiff.Diff) bool { return diff.Type != jsondiff.DiffTypeUpdate })
	for _, diff := range diffs {
		h.drifted = append(h.drifted, diff.GroupVersionKind().Kind+"/"+diff.GetName())
	}
	return diffs
}
