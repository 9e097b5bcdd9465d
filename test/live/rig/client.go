package rig

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Kinds that tests often name.
var (
	Rollout        = schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Rollout"}
	Deployment     = schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
	ReplicaSet     = schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "ReplicaSet"}
	Pod            = schema.GroupVersionKind{Version: "v1", Kind: "Pod"}
	Service        = schema.GroupVersionKind{Version: "v1", Kind: "Service"}
	ConfigMap      = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	VirtualService = schema.GroupVersionKind{Group: "networking.istio.io", Version: "v1beta1", Kind: "VirtualService"}

	namespace = schema.GroupVersionKind{Version: "v1", Kind: "Namespace"}
)

// fieldOwner is the field manager of the rig's own writes.
const fieldOwner = client.FieldOwner("rig")

// A Ref names an object in the cluster.
type Ref struct {
	Kind            schema.GroupVersionKind
	Namespace, Name string
}

// RefOf names an object.
func RefOf(object *unstructured.Unstructured) Ref {
	return Ref{Kind: object.GroupVersionKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// String returns "Kind/name", which is unique within an app.
func (r Ref) String() string { return r.Kind.Kind + "/" + r.Name }

// Object returns an object that holds only the reference.
func (r Ref) Object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(r.Kind)
	object.SetNamespace(r.Namespace)
	object.SetName(r.Name)
	return object
}

// Apply writes objects with a forced server-side apply, which refuses fields
// that their schema lacks.
func (c *Cluster) Apply(t testing.TB, objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, object := range objects {
		applied := client.ApplyConfigurationFromUnstructured(object.DeepCopy())
		require.NoError(t, c.Client.Apply(t.Context(), applied, fieldOwner, client.ForceOwnership), "applying %s", RefOf(object))
	}
}

// Get reads an object, which must exist.
func (c *Cluster) Get(t testing.TB, ref Ref) *unstructured.Unstructured {
	t.Helper()
	object := ref.Object()
	require.NoError(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

// List reads all objects of a kind in a namespace.
func (c *Cluster) List(t testing.TB, kind schema.GroupVersionKind, namespace string) []unstructured.Unstructured {
	t.Helper()
	list := listOf(kind)
	require.NoError(t, c.Client.List(t.Context(), list, client.InNamespace(namespace)))
	return list.Items
}

func listOf(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

// Patch sends a JSON merge patch, written in YAML, and returns the result.
func (c *Cluster) Patch(t testing.TB, ref Ref, patch string) *unstructured.Unstructured {
	t.Helper()
	object := ref.Object()
	require.NoError(t, c.Client.Patch(t.Context(), object, mergePatch(t, patch), fieldOwner))
	return object
}

// PatchStatus is Patch for the status subresource.
func (c *Cluster) PatchStatus(t testing.TB, ref Ref, patch string) {
	t.Helper()
	require.NoError(t, c.Client.Status().Patch(t.Context(), ref.Object(), mergePatch(t, patch), fieldOwner))
}

func mergePatch(t testing.TB, patch string) client.Patch {
	t.Helper()
	return client.RawPatch(types.MergePatchType, toJSON(t, patch))
}

// Update reads an object, changes it and writes it back, until no other write
// comes in between. It writes nothing, and returns false, if change does.
func (c *Cluster) Update(t testing.TB, ref Ref, change func(*unstructured.Unstructured) bool) (changed bool) {
	t.Helper()
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	require.NoError(t, retry.RetryOnConflict(backoff, func() error {
		object := c.Get(t, ref)
		if changed = change(object); !changed {
			return nil
		}
		return c.Client.Update(t.Context(), object, fieldOwner)
	}))
	return changed
}

// deleteAfter deletes an object when the test ends.
func (c *Cluster) deleteAfter(t testing.TB, ref Ref) {
	t.Cleanup(func() {
		require.NoError(t, client.IgnoreNotFound(c.Client.Delete(context.Background(), ref.Object())))
	})
}
