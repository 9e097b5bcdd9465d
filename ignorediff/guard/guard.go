// Package guard writes the MutatingAdmissionPolicies that keep Argo CD, Flux
// and Helm from undoing a release. When one of them updates a stamped object,
// the API server itself carries the claimed fields over from the live object.
//
// There is one policy for each kind, and one that drops stamps which come from
// anybody else. All of them let a write through when they fail.
package guard

import (
	"errors"
	"fmt"
	"slices"

	admission "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/stamp"
	"github.com/truce-gitops/truce/ignorediff/version"
)

// Options say where the guard runs, and whom it takes for an engine.
type Options struct {
	// Kube picks the API version of the policies.
	Kube version.Version
	// FieldManagers are the names under which the engines write. Only their
	// updates have fields carried over.
	FieldManagers []string
	// Users and Groups may add and change stamps. In a user name, "*" stands
	// for any text without a colon.
	Users, Groups []string
	// Namespaces limits the guard to some namespaces. Nil means all.
	Namespaces *metav1.LabelSelector
}

// DefaultOptions suit Argo CD and Flux as they install themselves.
func DefaultOptions() Options {
	return Options{
		FieldManagers: []string{"argocd-controller", "helm", "helm-controller", "kustomize-controller"},
		Users: []string{
			"system:serviceaccount:argocd:argocd-application-controller",
			"system:serviceaccount:flux-system:helm-controller",
			"system:serviceaccount:flux-system:kustomize-controller",
			// What "argocd cluster add" creates in a remote cluster.
			"system:serviceaccount:kube-system:argocd-manager",
		},
	}
}

// Generate returns a policy and its binding for each kind among shapes, after
// the pair that protects the stamps.
func Generate(shapes []*claim.Shape, options Options) ([]*unstructured.Unstructured, error) {
	apiVersion, err := APIVersion(options.Kube)
	if err != nil {
		return nil, err
	}
	if err := options.validate(); err != nil {
		return nil, err
	}
	kinds := byKind(shapes)
	policies := []policy{sealPolicy(kinds, options)}
	for _, shapes := range kinds {
		carry, err := carryPolicy(shapes, options)
		if err != nil {
			return nil, err
		}
		policies = append(policies, carry)
	}
	var objects []*unstructured.Unstructured
	for _, policy := range policies {
		for _, typed := range []any{policy.definition(apiVersion), policy.binding(apiVersion, options.Namespaces)} {
			content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
			if err != nil {
				return nil, fmt.Errorf("policy %s: %w", policy.name, err)
			}
			objects = append(objects, &unstructured.Unstructured{Object: content})
		}
	}
	return objects, nil
}

// APIVersion returns the version in which a cluster serves the policies. The
// beta has to be switched on in the API server.
func APIVersion(kube version.Version) (string, error) {
	switch {
	case kube.AtLeast(1, 36):
		return admission.GroupName + "/v1", nil
	case kube.AtLeast(1, 34):
		return admission.GroupName + "/v1beta1", nil
	default:
		return "", fmt.Errorf("the guard needs Kubernetes 1.34 or later: in %s, MutatingAdmissionPolicy is absent or only alpha", kube)
	}
}

func (o Options) validate() error {
	switch {
	case len(o.FieldManagers) == 0:
		return errors.New("no field manager is listed, so the guard would never act")
	case len(o.Users)+len(o.Groups) == 0:
		return errors.New("no user or group is trusted, so every stamp would be dropped")
	case slices.Contains(slices.Concat(o.FieldManagers, o.Users, o.Groups), ""):
		return errors.New("a field manager, user or group has an empty name")
	}
	if _, err := metav1.LabelSelectorAsSelector(o.Namespaces); err != nil {
		return fmt.Errorf("namespace selector: %w", err)
	}
	return nil
}

// byKind groups shapes, and keeps their order.
func byKind(shapes []*claim.Shape) [][]*claim.Shape {
	var kinds [][]*claim.Shape
	for _, shape := range shapes {
		i := slices.IndexFunc(kinds, func(known []*claim.Shape) bool { return known[0].Kind.Includes(shape.Kind.Ref("", "")) })
		if i < 0 {
			i, kinds = len(kinds), append(kinds, nil)
		}
		kinds[i] = append(kinds[i], shape)
	}
	return kinds
}

// stampPaths spell the two halves of a stamp for the templates.
var stampPaths = with{"label": quote(stamp.Label), "annotation": quote(stamp.Annotation), "on": quote(stamp.On)}
