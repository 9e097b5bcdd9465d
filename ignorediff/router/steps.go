package router

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/internal/tree"
)

const (
	insertsRoutes     = "inserts header or mirror routes"
	routeIsLost       = "the route disappears, and Rollouts never re-creates it once its step has passed"
	insertsExperiment = "sends traffic to experiments"
	experimentStarves = "the experiment gets no traffic, and its analysis judges nothing"
)

// headerRoutes returns the names of the header routes that the steps add.
func (r *reading) headerRoutes() []string {
	return r.addedRoutes(func(step Step) []*StepRoute { return []*StepRoute{step.SetHeaderRoute} })
}

// headerAndMirrorRoutes returns the names of all routes that the steps add.
func (r *reading) headerAndMirrorRoutes() []string {
	return r.addedRoutes(func(step Step) []*StepRoute { return []*StepRoute{step.SetHeaderRoute, step.SetMirrorRoute} })
}

// addedRoutes sorts the names as the routers do, by their place in managedRoutes.
func (r *reading) addedRoutes(routesOf func(Step) []*StepRoute) []string {
	var names []string
	for _, step := range r.canary.Steps {
		for _, route := range routesOf(step) {
			if route != nil && len(route.Match) > 0 && route.Name != "" && !slices.Contains(names, route.Name) {
				names = append(names, route.Name)
			}
		}
	}
	slices.SortStableFunc(names, func(a, b string) int {
		return slices.Index(r.managedRoutes, a) - slices.Index(r.managedRoutes, b)
	})
	return names
}

// reportManagedRoutesInGit reports routes that cleanup will take for its own.
func (r *reading) reportManagedRoutesInGit(target object, routes *claim.Shape) {
	if len(r.managedRoutes) == 0 {
		return
	}
	for _, path := range routes.At(byName.Is(r.managedRoutes...)).Paths(target.content()) {
		route, _ := tree.Get(target.content(), path...)
		r.deletes(target, path, fmt.Sprintf("the route %q, which is in its managedRoutes", tree.Text(route, "name")),
			"Remove that route from Git, or rename it.")
	}
}

// experimentService is the Service of an experiment template that gets a weight.
type experimentService struct {
	// name is a sample when pattern is set.
	name, pattern string
}

func (e experimentService) match(by claim.Trait) claim.Match {
	if e.pattern != "" {
		return by.Like(e.pattern)
	}
	return by.Is(e.name)
}

func (r *reading) experimentServices() []experimentService {
	var services []experimentService
	for i, step := range r.canary.Steps {
		if step.Experiment == nil {
			continue
		}
		for _, template := range step.Experiment.Templates {
			if template.Weight == nil {
				continue
			}
			service := experimentService{name: template.Service.Name}
			if service.name == "" {
				// rollout-hash-revision-step[-collisions]-template
				service.name = fmt.Sprintf("%s-%s-2-%d-%s", r.Ref.Name, canaryHash, i, template.Name)
				service.pattern = regexp.QuoteMeta(r.Ref.Name) + "-[a-z0-9]+(-[0-9]+){2,3}-" + regexp.QuoteMeta(template.Name)
			}
			if !slices.ContainsFunc(services, func(known experimentService) bool {
				return known.name == service.name || known.pattern != "" && known.pattern == service.pattern
			}) {
				services = append(services, service)
			}
		}
	}
	return services
}
