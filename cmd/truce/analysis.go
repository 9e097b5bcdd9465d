package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/ignorediff/router"
	"github.com/truce-gitops/truce/ignorediff/version"
	"github.com/truce-gitops/truce/internal/config"
	"github.com/truce-gitops/truce/internal/manifest"
)

// analysis is the Rollouts of one app, with the files that they came from.
type analysis struct {
	*router.Analysis
	inventory claim.Inventory
	objects   []manifest.Object
	versions  version.Set
}

func analyze(objects []manifest.Object, cfg config.Config) (*analysis, error) {
	contents, versions := manifest.Contents(objects), cfg.Versions.Or(version.Newest())
	result, err := router.Analyze(contents, router.Options{Namespace: cfg.Namespace, Version: versions.Rollouts})
	if bad, ok := errors.AsType[*router.FieldError](err); ok {
		for _, object := range objects {
			if object.Unstructured == bad.Object {
				return nil, manifest.Errorf(object.Locate(bad.Path...), "%w", bad)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return &analysis{result, result.Inventory(contents, cfg.Namespace), objects, versions}, nil
}

// sources finds the objects with the given names.
func (a *analysis) sources(refs []claim.Ref) map[claim.Ref]manifest.Object {
	if len(refs) == 0 {
		return nil
	}
	found := make(map[claim.Ref]manifest.Object, len(refs))
	names := make(map[string]bool, len(refs))
	for _, ref := range refs {
		names[ref.Name] = true
	}
	for _, object := range a.objects {
		if names[object.GetName()] {
			found[a.inventory.RefOf(object.Unstructured)] = object
		}
	}
	return found
}

// warn says what the input lacks, since the output is silent about that.
func (a *analysis) warn(stderr io.Writer) {
	if len(a.Rollouts) == 0 {
		fmt.Fprintf(stderr, "warning: no Rollout among the %d objects read\n", len(a.objects))
	}
	refs := append([]claim.Ref(nil), a.Duplicates...)
	for _, rollout := range a.Rollouts {
		if slices.ContainsFunc(rollout.References, func(reference router.Reference) bool { return !reference.Seen }) {
			refs = append(refs, rollout.Ref)
		}
	}
	sources := a.sources(refs)
	for _, rollout := range a.Rollouts {
		for _, reference := range rollout.References {
			if reference.Seen || reference.Ref.Kind == "ClusterAnalysisTemplate" {
				continue
			}
			missing := fmt.Sprintf("names %s, which is not in the input", reference.Ref)
			if reference.Ref.Name == "" {
				missing = fmt.Sprintf("selects %ss by %q, and none is in the input", reference.Ref.Kind, reference.Selector)
			}
			fmt.Fprintln(stderr, "warning:", manifest.Errorf(sources[rollout.Ref].Locate(reference.Path...), "%s %s", rollout.Ref, missing))
		}
	}
	for _, ref := range a.Duplicates {
		fmt.Fprintln(stderr, "warning:", manifest.Errorf(sources[ref].Position, "%s is defined more than once: give the paths of one app only", ref))
	}
}

// place gives each finding the file and line where its remedy goes. With no
// app at hand, that is the object.
func (a *analysis) place(findings []finding.Finding, app *manifest.Object) {
	refs := make([]claim.Ref, len(findings))
	for i, found := range findings {
		refs[i] = found.Object
	}
	sources := a.sources(refs)
	for i := range findings {
		found := &findings[i]
		var at manifest.Position
		switch source, seen := sources[found.Object]; {
		case found.Place.In != finding.InObject && app != nil:
			at = app.Locate(found.Place.Path...)
		case seen && found.Place.In == finding.InObject && len(found.Place.Path) > 0:
			at = source.Locate(found.Place.Path...)
		case seen:
			at = source.Position
		}
		found.File, found.Line = at.File, at.Line
	}
	finding.Sort(findings)
}
