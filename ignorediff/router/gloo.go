package router

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/internal/tree"
)

// What the Gloo Edge and Gloo Platform plugins have in common.

// glooSelector finds objects by name, or else by labels.
type glooSelector struct {
	Name      string            `json:"name"`
	Namespace string            `json:"namespace"`
	Labels    map[string]string `json:"labels"`
}

func (s glooSelector) find(r *reading, kind claim.Kind, at settings) ([]object, error) {
	namespace := cmp.Or(s.Namespace, r.Ref.Namespace)
	if s.Name != "" {
		return []object{r.referIn(kind, namespace, s.Name, at.at("name"))}, nil
	}
	return r.selectIn(kind, namespace, &metav1.LabelSelector{MatchLabels: s.Labels}, at.at("labels"))
}

// glooDestinations is a list of weighted destinations inside a list of routes.
type glooDestinations struct {
	routes, weights, destinations *claim.Shape
	// service recognises a destination, and routeService a route that has it.
	service, routeService claim.Trait
}

// claim covers the weights, and the canary destination that both plugins add
// for good to a route that lacks one.
func (g glooDestinations) claim(r *reading, target object, routes claim.Match, omitsZero bool) {
	stable, canary := g.service.Is(r.canary.StableService), g.service.Is(r.canary.CanaryService)
	r.claim(target, shiftsWeights, trafficSticks,
		r.weigh(target, split{stable: g.weights.At(routes, stable), canary: g.weights.At(routes, canary), omitsZero: omitsZero})...)

	hasStable, hasCanary := g.routeService.Is(r.canary.StableService), g.routeService.Is(r.canary.CanaryService)
	var lacking []any
	for _, route := range g.routes.At(routes).Values(target.content()) {
		if hasStable.Picks(route) && !hasCanary.Picks(route) {
			lacking = append(lacking, route)
		}
	}
	if len(lacking) > 0 || !target.seen() {
		destination := nested(r.canary.CanaryService, g.service.Path...)
		r.claim(target, "adds a canary destination", "the canary gets no traffic until Rollouts next reconciles", claim.Write{
			Field:   g.destinations.At(append(glooRouteNames(lacking, routes), hasStable...), canary),
			Resting: destination,
			Midway:  tree.Set(destination, tree.Path{"weight"}, canaryWeight),
		}).Remedy = "Add the canary destination to Git, with weight 0."
	}
}

// glooRouteNames picks routes by name, and falls back when one has none.
func glooRouteNames(routes []any, fallback claim.Match) claim.Match {
	var names []string
	for _, route := range routes {
		name := tree.Text(route, "name")
		if name == "" {
			return fallback
		}
		names = append(names, name)
	}
	if len(names) == 0 {
		return fallback
	}
	return byName.Is(names...)
}
