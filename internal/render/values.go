package render

import (
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/truce-gitops/truce/internal/manifest"
)

// ParseValues reads a Helm values file as Helm does, within the limits on
// input: documents merge, and every number is a float64.
func ParseValues(file string, data []byte) (map[string]any, error) {
	documents, err := manifest.ParseValues(file, data)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	for _, document := range documents {
		fields, ok := withFloats(document).(map[string]any)
		if !ok {
			return nil, manifest.Errorf(manifest.Position{File: file, Line: 1}, "Helm values must be a mapping")
		}
		values = loader.MergeMaps(values, fields)
	}
	return values, nil
}

func withFloats(value any) any {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case map[string]any:
		for key, child := range value {
			value[key] = withFloats(child)
		}
	case []any:
		for i, item := range value {
			value[i] = withFloats(item)
		}
	}
	return value
}

// MergeValues returns base overridden by more, as Helm merges values files.
// Neither is changed.
func MergeValues(base, more map[string]any) map[string]any { return loader.MergeMaps(base, more) }
