package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/router"
	"github.com/truce-gitops/truce/internal/tree"
)

// anyCluster is the cluster under which every object is listed a second time.
const anyCluster = "*"

// aspect is a way to find objects in the catalog.
type aspect uint8

const (
	byName aspect = iota
	byKind
	// byLabel takes "key=value".
	byLabel
	// byScaledRollout finds autoscalers of any kind.
	byScaledRollout
	// bySelector finds Services by their whole selector.
	bySelector
	// byBackend finds Ingresses by the name of a Service.
	byBackend
)

type query struct {
	aspect                aspect
	kind, namespace, text string
}

func named(ref claim.Ref) query { return query{byName, ref.Kind, ref.Namespace, ref.Name} }

// catalog indexes the objects of all scopes, so that no Rollout has to scan
// the objects of other apps.
type catalog struct {
	entries map[shelf][]*entry
	// selectorKeys holds, by namespace, each distinct set of labels that some Service selects by.
	selectorKeys map[string]map[string][]string
	// namespaces are those that some app applies an object to.
	namespaces map[string]bool
	// hasWorkloadRef is set when some app's Rollout has one.
	hasWorkloadRef bool
}

type shelf struct {
	cluster string
	query
}

func newCatalog(scopes []*scope) *catalog {
	c := &catalog{entries: map[shelf][]*entry{}, selectorKeys: map[string]map[string][]string{}, namespaces: map[string]bool{}}
	for _, s := range scopes {
		for _, e := range s.entries {
			c.add(e)
		}
	}
	return c
}

func (c *catalog) add(e *entry) {
	list := func(q query) {
		for _, cluster := range []string{e.scope.cluster, anyCluster} {
			c.entries[shelf{cluster, q}] = append(c.entries[shelf{cluster, q}], e)
		}
	}
	ref, content := e.ref, e.Unstructured.Object
	if e.scope.app != nil {
		c.namespaces[ref.Namespace] = true
		c.hasWorkloadRef = c.hasWorkloadRef || isRollout(ref) && tree.Has(content, "spec", "workloadRef")
	}
	switch {
	case isConfig(ref):
		list(named(ref))
		return
	case !router.Reads(ref.Group, ref.Kind):
		return
	}
	list(named(ref))
	if scaled, ok := router.Scales(e.Unstructured); ok {
		list(query{byScaledRollout, "", ref.Namespace, scaled.Name})
	}
	switch {
	case ref.Group == "" && ref.Kind == serviceKind:
		if selector := selectorOf(e); len(selector) > 0 {
			list(c.noteSelector(ref.Namespace, selector))
		}
	case ref.Kind == ingressKind:
		for _, service := range ingressBackends(content) {
			list(query{byBackend, ingressKind, ref.Namespace, service})
		}
	case ref.Group != "apps" && ref.Group != "argoproj.io":
		// What is left are routes, which a Rollout may select by label.
		list(query{byKind, ref.Kind, ref.Namespace, ""})
		for key, value := range e.GetLabels() {
			list(query{byLabel, ref.Kind, ref.Namespace, key + "=" + value})
		}
	}
}

func (c *catalog) noteSelector(namespace string, selector map[string]string) query {
	keys := slices.Sorted(maps.Keys(selector))
	if c.selectorKeys[namespace] == nil {
		c.selectorKeys[namespace] = map[string][]string{}
	}
	c.selectorKeys[namespace][strings.Join(keys, ",")] = keys
	q, _ := selecting(namespace, keys, selector)
	return q
}

// selecting returns the query for Services that select these labels by exactly these keys.
func selecting(namespace string, keys []string, labels map[string]string) (query, bool) {
	var text strings.Builder
	for _, key := range keys {
		value, ok := labels[key]
		if !ok {
			return query{}, false
		}
		text.WriteString(key + "=" + value + ",")
	}
	return query{bySelector, serviceKind, namespace, text.String()}, true
}

func selectorOf(service *entry) map[string]string {
	value, _ := tree.Get(service.Unstructured.Object, "spec", "selector")
	fields, _ := value.(map[string]any)
	selector := make(map[string]string, len(fields))
	for key, value := range fields {
		selector[key] = tree.Text(value)
	}
	return selector
}

// inCluster returns the objects that answer q and may share a cluster with s.
func (c *catalog) inCluster(s *scope, q query) []*entry {
	switch {
	case s.app == nil:
		return c.entries[shelf{s.cluster, q}]
	case s.cluster == "":
		return slices.DeleteFunc(slices.Clone(c.anywhere(q)), func(e *entry) bool { return e.scope.app == nil })
	}
	return slices.Concat(c.entries[shelf{s.cluster, q}], c.entries[shelf{"", q}])
}

// anywhere returns the objects that answer q, in any cluster and in bundles too.
func (c *catalog) anywhere(q query) []*entry { return c.entries[shelf{anyCluster, q}] }
