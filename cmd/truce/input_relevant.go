package main

import (
	"slices"

	"github.com/truce-gitops/truce/ignorediff/argocd"
	"github.com/truce-gitops/truce/internal/manifest"
	"github.com/truce-gitops/truce/internal/parallel"
	"github.com/truce-gitops/truce/internal/tree"
)

// readOnlyByName is true for the common kinds whose content matters only when
// a Rollout's strategy or workloadRef names the object.
func readOnlyByName(group, kind string) bool {
	return group == "" && kind == "Service" || group == "apps"
}

// unpackRelevant gives packed objects their content: whole if a Rollout names
// them, and otherwise shrunk.
//
// Most objects of a large repository have nothing to do with any Rollout. They
// count only for an app's own rules and for sync waves. With neither, one of
// each kind is enough to tell which kinds the app holds.
func unpackRelevant(objects []manifest.Object, forApp bool) []manifest.Object {
	named := map[string]bool{}
	for _, object := range objects {
		if object.Packed == nil && object.GetKind() == "Rollout" {
			for _, field := range []string{"strategy", "workloadRef"} {
				value, _ := tree.Get(object.Object, "spec", field)
				addStrings(named, value)
			}
		}
	}
	if len(named) > 0 && !forApp && !slices.ContainsFunc(objects, hasWave) {
		kinds := map[[2]string]bool{}
		objects = slices.Clone(slices.DeleteFunc(objects, func(object manifest.Object) bool {
			header := object.Packed
			if header == nil || header.Annotations != nil || named[header.Name] && readOnlyByName(header.Group(), header.Kind) {
				return false
			}
			kind := [2]string{header.APIVersion, header.Kind}
			seen := kinds[kind]
			kinds[kind] = true
			return seen
		}))
	}
	parallel.Each(len(objects), func(i int) {
		if header := objects[i].Packed; header != nil {
			objects[i] = objects[i].Unpack(named[header.Name])
		}
	})
	return objects
}

func addStrings(set map[string]bool, value any) {
	switch value := value.(type) {
	case string:
		set[value] = true
	case []any:
		for _, item := range value {
			addStrings(set, item)
		}
	case map[string]any:
		for _, child := range value {
			addStrings(set, child)
		}
	}
}

// hasWave reports whether the object may leave Argo CD's default sync wave.
func hasWave(object manifest.Object) bool {
	var annotations any
	if object.Packed != nil {
		annotations = object.Packed.Annotations
	} else {
		annotations, _ = tree.Get(object.Object, "metadata", "annotations")
	}
	entries, _ := annotations.(map[string]any)
	return entries[argocd.WaveAnnotation] != nil || entries["helm.sh/hook-weight"] != nil
}
