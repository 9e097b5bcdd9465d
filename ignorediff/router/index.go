package router

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

// object is an object that a Rollout refers to. Unstructured is nil when it was not seen.
type object struct {
	*unstructured.Unstructured
	ref claim.Ref
}

func (o object) seen() bool { return o.Unstructured != nil }

// content is nil for an unseen object, which package tree reads as empty.
func (o object) content() map[string]any {
	if !o.seen() {
		return nil
	}
	return o.Object
}

// index finds objects by name. Manifests often leave the namespace to the
// engine, so an unknown namespace on either side still matches.
type index struct {
	byRef      map[claim.Ref]*unstructured.Unstructured
	namespaces map[claim.Ref][]string // keyed by a Ref with no namespace
	byKind     map[groupKind][]object
	scalers    map[string][]object // by the name of the Rollout that they scale
	duplicates []claim.Ref
}

func newIndex(objects []*unstructured.Unstructured, namespace string) *index {
	x := &index{
		byRef:      map[claim.Ref]*unstructured.Unstructured{},
		namespaces: map[claim.Ref][]string{},
		byKind:     map[groupKind][]object{},
		scalers:    map[string][]object{},
	}
	for _, content := range objects {
		kind := content.GroupVersionKind()
		if !Reads(kind.Group, kind.Kind) {
			continue
		}
		ref := claim.Ref{Group: kind.Group, Kind: kind.Kind, Name: content.GetName()}
		anywhere := ref
		if !clusterAnalysisTemplateKind.Includes(ref) {
			ref.Namespace = cmp.Or(content.GetNamespace(), namespace)
		}
		if x.byRef[ref] != nil {
			x.duplicates = append(x.duplicates, ref)
		} else {
			x.namespaces[anywhere] = append(x.namespaces[anywhere], ref.Namespace)
		}
		x.byRef[ref] = content
		key := groupKind{ref.Group, ref.Kind}
		x.byKind[key] = append(x.byKind[key], object{content, ref})
	}
	for _, objects := range x.byKind {
		slices.SortStableFunc(objects, func(a, b object) int { return a.ref.Compare(b.ref) })
	}
	for _, kind := range scalerKinds {
		for _, scaler := range x.all(kind) {
			if rollout, ok := Scales(scaler.Unstructured); ok {
				x.scalers[rollout.Name] = append(x.scalers[rollout.Name], scaler)
			}
		}
	}
	slices.SortFunc(x.duplicates, claim.Ref.Compare)
	x.duplicates = slices.Compact(x.duplicates)
	return x
}

// all returns the objects of a kind, sorted.
func (x *index) all(kind claim.Kind) []object {
	objects := x.byKind[groupKind{kind.Groups[0], kind.Name}]
	for _, group := range kind.Groups[1:] {
		objects = slices.Concat(objects, x.byKind[groupKind{group, kind.Name}])
	}
	return objects
}

func (x *index) find(kind claim.Kind, namespace, name string) object {
	for _, group := range kind.Groups {
		ref := claim.Ref{Group: group, Kind: kind.Name, Name: name}
		candidates := []string{namespace, ""}
		if known := x.namespaces[ref]; namespace == "" && len(known) == 1 {
			candidates = known
		}
		for _, ref.Namespace = range candidates {
			if content := x.byRef[ref]; content != nil {
				return object{content, ref}
			}
		}
	}
	return object{ref: kind.Ref(namespace, name)}
}

// maybeSame reports whether two namespaces could turn out to be one.
func maybeSame(a, b string) bool { return a == b || a == "" || b == "" }
