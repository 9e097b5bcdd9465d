package claim

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Ref names an object. Namespace is empty when it is not known.
type Ref struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// RefOf returns the Ref that names object.
func RefOf(object *unstructured.Unstructured) Ref {
	kind := object.GroupVersionKind()
	return Ref{kind.Group, kind.Kind, object.GetNamespace(), object.GetName()}
}

// GroupOf returns the group of an apiVersion, which is empty for the core one.
func GroupOf(apiVersion string) string {
	return apiVersion[:max(0, strings.IndexByte(apiVersion, '/'))]
}

// ID returns "Kind/namespace/name", the form in which reports name an app.
func (r Ref) ID() string { return r.Kind + "/" + r.Namespace + "/" + r.Name }

// String returns "Kind namespace/name", or "Kind name" with no namespace.
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Compare orders Refs by namespace, kind, name and group.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(
		cmp.Compare(r.Namespace, other.Namespace),
		cmp.Compare(r.Kind, other.Kind),
		cmp.Compare(r.Name, other.Name),
		cmp.Compare(r.Group, other.Group),
	)
}
