package guard

import (
	admission "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/stamp"
)

const namePrefix = "truce-guard."

// policy is what differs between the guard's policies.
type policy struct {
	name       string
	rules      []admission.NamedRuleWithOperations
	conditions []admission.MatchCondition
	variables  []admission.Variable
	patch      string
}

func (p policy) metadata() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: namePrefix + p.name, Labels: map[string]string{"app.kubernetes.io/name": "truce-guard"}}
}

// The beta API has the same fields, so one Go type serves both versions.
func (p policy) definition(apiVersion string) *admission.MutatingAdmissionPolicy {
	return &admission.MutatingAdmissionPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiVersion, Kind: "MutatingAdmissionPolicy"},
		ObjectMeta: p.metadata(),
		Spec: admission.MutatingAdmissionPolicySpec{
			FailurePolicy:      new(admission.Ignore),
			ReinvocationPolicy: admission.NeverReinvocationPolicy,
			MatchConstraints:   matching(admission.MatchResources{ResourceRules: p.rules}),
			MatchConditions:    p.conditions,
			Variables:          p.variables,
			Mutations: []admission.Mutation{{
				PatchType: admission.PatchTypeJSONPatch,
				JSONPatch: &admission.JSONPatch{Expression: p.patch},
			}},
		},
	}
}

// The selectors are on the binding because the API server parses those of a
// policy before it looks at the kind, for every write in the cluster.
func (p policy) binding(apiVersion string, namespaces *metav1.LabelSelector) *admission.MutatingAdmissionPolicyBinding {
	return &admission.MutatingAdmissionPolicyBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiVersion, Kind: "MutatingAdmissionPolicyBinding"},
		ObjectMeta: p.metadata(),
		Spec: admission.MutatingAdmissionPolicyBindingSpec{
			PolicyName: namePrefix + p.name,
			MatchResources: matching(admission.MatchResources{
				NamespaceSelector: namespaces,
				ObjectSelector: &metav1.LabelSelector{
					MatchExpressions: []metav1.LabelSelectorRequirement{{Key: stamp.Label, Operator: metav1.LabelSelectorOpExists}},
				},
			}),
		},
	}
}

// matching spells out what the API server would default, so that an engine
// which installs the guard sees no drift in these atomic fields.
func matching(resources admission.MatchResources) *admission.MatchResources {
	// The rules name every version, so no conversion is ever needed.
	resources.MatchPolicy = new(admission.Exact)
	if resources.NamespaceSelector == nil {
		resources.NamespaceSelector = &metav1.LabelSelector{}
	}
	if resources.ObjectSelector == nil {
		resources.ObjectSelector = &metav1.LabelSelector{}
	}
	return &resources
}

func rule(kind claim.Kind, resources []string, operations ...admission.OperationType) admission.NamedRuleWithOperations {
	return admission.NamedRuleWithOperations{RuleWithOperations: admission.RuleWithOperations{
		Operations: operations,
		Rule: admission.Rule{
			APIGroups:   kind.Groups,
			APIVersions: []string{"*"},
			Resources:   resources,
			Scope:       new(admission.NamespacedScope),
		},
	}}
}
