package sidecar

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/internal/argocdcm"
	"github.com/truce-gitops/truce/internal/manifest"
	"github.com/truce-gitops/truce/internal/tree"
	"github.com/truce-gitops/truce/lua"
)

// mergeArgoCDSettings adds the health scripts and the stamp rules to the
// argocd-cm among the objects, if a parameter asks for it.
func (r *request) mergeArgoCDSettings(objects []manifest.Object) error {
	var entries argocdcm.Entries
	switch r.parameters.choice("mergeArgocdCm") {
	case "true":
		entries = argocdcm.Entries{Scripts: lua.Scripts(), Rules: argocdcm.StampRules()}
	case "health":
		entries.Scripts = lua.Scripts()
	case "stamps":
		entries.Rules = argocdcm.StampRules()
	default:
		return nil
	}
	found := false
	for i, object := range objects {
		if object.GetAPIVersion() != "v1" || object.GetKind() != "ConfigMap" || object.GetName() != argocdcm.Name {
			continue
		}
		merged, err := r.merged(object, entries)
		if err != nil {
			return err
		}
		objects[i].Unstructured, found = merged, true
	}
	if !found {
		return errors.New("mergeArgocdCm is set, but the app renders no ConfigMap named argocd-cm")
	}
	return nil
}

func (r *request) merged(configMap manifest.Object, entries argocdcm.Entries) (*unstructured.Unstructured, error) {
	data, _, err := argocdcm.Read(configMap)
	if err != nil {
		return nil, err
	}
	patch, err := argocdcm.Merge(data, entries)
	if fault, ok := errors.AsType[*argocdcm.KeyError](err); ok {
		return nil, &manifest.Error{Position: argocdcm.Locate(configMap, fault.Key), Cause: err}
	} else if err != nil {
		return nil, err
	}
	for _, note := range patch.Notes {
		r.notes = append(r.notes, argocdcm.Name+": "+note)
	}
	var edits []tree.Edit
	for key, value := range patch.Data() {
		edits = append(edits, tree.Edit{Path: tree.Path{"data", key}, Value: value})
	}
	return &unstructured.Unstructured{Object: tree.Apply(configMap.Object, edits).(map[string]any)}, nil
}
