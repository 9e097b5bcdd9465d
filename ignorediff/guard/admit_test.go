package guard_test

import (
	"context"
	"slices"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/guard"
	"github.com/truce-gitops/truce/ignorediff/router"
)

// writer is who sends a request.
type writer struct {
	manager, user string
	groups        []string
}

var (
	flux     = writer{manager: "kustomize-controller", user: "system:serviceaccount:flux-system:kustomize-controller"}
	person   = writer{manager: "kubectl-edit", user: "jane", groups: []string{"system:masters"}}
	impostor = writer{manager: flux.manager, user: person.user}
	rollouts = writer{user: "system:serviceaccount:argo-rollouts:argo-rollouts"}
)

// server runs the policies through the API server's own compiler and patcher,
// with its cost limits. The tests in test/live run them in a real one.
type server struct {
	policies []*compiledPolicy
}

type compiledPolicy struct {
	admissionv1.MutatingAdmissionPolicy
	once       sync.Once
	compiler   *plugincel.CompositedCompiler
	conditions plugincel.ConditionEvaluator
	mutation   plugincel.MutatingEvaluator
}

var defaultServer = sync.OnceValue(func() *server { return newServer(guard.DefaultOptions()) })

func newServer(options guard.Options) *server {
	objects, err := guard.Generate(router.Shapes(), options)
	must(err)
	s := &server{}
	for _, object := range objects {
		if object.GetKind() == "MutatingAdmissionPolicy" {
			policy := &compiledPolicy{}
			must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &policy.MutatingAdmissionPolicy))
			s.policies = append(s.policies, policy)
		}
	}
	return s
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

type expression struct {
	name, text string
	returns    *cel.Type
}

func (e expression) GetName() string          { return e.name }
func (e expression) GetExpression() string    { return e.text }
func (e expression) ReturnTypes() []*cel.Type { return []*cel.Type{e.returns} }

// compile admits only what Kubernetes 1.34 admits in a new policy, which is the CEL of 1.33.
func (p *compiledPolicy) compile() {
	var err error
	p.compiler, err = plugincel.NewCompositedCompiler(environment.MustBaseEnvSet(utilversion.MajorMinor(1, 33)))
	must(err)
	var declared plugincel.OptionalVariableDeclarations
	for _, variable := range p.Spec.Variables {
		if result := p.compiler.CompileAndStoreVariable(expression{variable.Name, variable.Expression, cel.AnyType}, declared, environment.NewExpressions); result.Error != nil {
			panic(p.Name + ": " + variable.Name + ": " + result.Error.Error())
		}
	}
	var conditions []plugincel.ExpressionAccessor
	for _, condition := range p.Spec.MatchConditions {
		conditions = append(conditions, expression{condition.Name, condition.Expression, cel.BoolType})
	}
	p.conditions = p.compiler.CompileCondition(conditions, declared, environment.NewExpressions)
	declared.HasPatchTypes = true
	p.mutation = p.compiler.CompileMutatingEvaluator(&patch.JSONPatchCondition{Expression: p.Spec.Mutations[0].JSONPatch.Expression}, declared, environment.NewExpressions)
	for _, err := range slices.Concat(p.conditions.CompilationErrors(), p.mutation.CompilationErrors()) {
		panic(p.Name + ": " + err.Error())
	}
}

func (p *compiledPolicy) covers(resource schema.GroupVersionResource, operation admission.Operation) bool {
	return slices.ContainsFunc(p.Spec.MatchConstraints.ResourceRules, func(rule admissionv1.NamedRuleWithOperations) bool {
		return slices.Contains(rule.APIGroups, resource.Group) && slices.Contains(rule.Resources, resource.Resource) &&
			slices.Contains(rule.Operations, admissionv1.OperationType(operation))
	})
}

var scheme = func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, networkingv1.AddToScheme)
	must(builder.AddToScheme(scheme))
	return scheme
}()

// admit returns what is stored when who writes incoming over live, which is nil
// for a new object. A policy that fails is skipped, and the error says why.
func (s *server) admit(who writer, incoming, live *unstructured.Unstructured) (stored *unstructured.Unstructured, failure error) {
	kind := incoming.GroupVersionKind()
	resource := kind.GroupVersion().WithResource("")
	for _, shape := range router.Shapes() {
		if shape.Kind.Includes(claim.RefOf(incoming)) {
			resource.Resource = shape.Kind.Resource
		}
	}
	operation, options, old := admission.Create, runtime.Object(&metav1.CreateOptions{FieldManager: who.manager}), runtime.Object(nil)
	if live != nil {
		operation, options, old = admission.Update, &metav1.UpdateOptions{FieldManager: who.manager}, live
	}
	attributes := &admission.VersionedAttributes{
		Attributes: admission.NewAttributesRecord(incoming, old, kind, "shop", incoming.GetName(), resource, "", operation, options, false,
			&user.DefaultInfo{Name: who.user, Groups: who.groups}),
		VersionedKind: kind, VersionedObject: admission.NewLazyObject(incoming), VersionedOldObject: admission.NewLazyObject(old),
	}
	for _, policy := range s.policies {
		if !policy.covers(resource, operation) {
			continue
		}
		if err := policy.run(attributes); err != nil {
			failure = err
		}
	}
	return attributes.VersionedObject.Object().(*unstructured.Unstructured), failure
}

func (p *compiledPolicy) run(attributes *admission.VersionedAttributes) error {
	p.once.Do(p.compile)
	ctx := p.compiler.CreateContext(context.Background())
	request := plugincel.CreateAdmissionRequest(attributes.Attributes, metav1.GroupVersionResource(attributes.GetResource()), metav1.GroupVersionKind(attributes.VersionedKind))
	results, _, err := p.conditions.ForInput(ctx, attributes, request, plugincel.OptionalVariableBindings{}, nil, celconfig.RuntimeCELCostBudgetMatchConditions)
	if err != nil {
		return err
	}
	for _, result := range results {
		if result.EvalResult != types.True {
			return result.Error
		}
	}
	patched, err := patch.NewJSONPatcher(p.mutation).Patch(ctx, patch.Request{
		MatchedResource: attributes.GetResource(), VersionedAttributes: attributes, ObjectInterfaces: admission.NewObjectInterfacesFromScheme(scheme),
	}, celconfig.RuntimeCELCostBudget)
	if err == nil {
		attributes.UpdateObject(patched)
	}
	return err
}

// synced returns what is stored when an engine applies git over live.
func synced(t require.TestingT, git, live *unstructured.Unstructured) *unstructured.Unstructured {
	stored, err := defaultServer().admit(flux, git, live)
	require.NoError(t, err)
	return stored
}
