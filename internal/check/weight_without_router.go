package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/internal/tree"
)

var weightWithoutRouter = rule{
	id:      finding.WeightWithoutRouter,
	summary: "A canary has no router, and does not get the share of traffic that its steps state.",
	cause: `Without <<trafficRouting>>, <<setWeight>> only sets the number of canary pods. That is all there is behind an
ingress that cannot weigh, such as Azure Application Gateway. Two cases are reported:

- The pods give a share that is more than 10 points from a step's weight, at least twice it, or none. With an
  autoscaler, the share is worked out for its minimum.
- The Ingress uses only <<stableService>>. Rollouts pins that Service to the stable pods, so the canary gets no
  traffic at any step, and all of it at promotion.`,
	remedy: `For exact weights, add a router:

- the Gateway API plugin, on a gateway that weighs backends, such as Application Gateway for Containers
- a second hop behind the ingress, such as Traefik, NGINX or an Istio gateway

Without one, send the Ingress to a Service that selects all the pods, and choose weights that the replicas can give:
a step of 10% takes 10 pods.`,
	perRollout: findWeightWithoutRouter,
}

const (
	ingressKind = "Ingress"
	// farPoints is the most that a share may differ from its weight.
	farPoints = 10
)

func findWeightWithoutRouter(r *rollout) {
	canary := r.Spec.Strategy.Canary
	if canary == nil || len(r.Routers) > 0 {
		return
	}
	replicas, basis := r.fewestReplicas()
	maySurge := canary.MaxSurge == nil || strings.TrimSuffix(canary.MaxSurge.String(), "%") != "0"
	var weighted, far []int
	weightAt := func(step int) int { return int(*canary.Steps[step].SetWeight) }
	for i, step := range canary.Steps {
		if step.SetWeight != nil && 0 < weightAt(i) && weightAt(i) < 100 {
			weighted = append(weighted, i)
			if replicas > 0 && isFar(splitPods(replicas, weightAt(i), maySurge).percent(), float64(weightAt(i))) {
				far = append(far, i)
			}
		}
	}
	if len(weighted) == 0 {
		return
	}
	toStable, toAll := r.ingresses()
	switch {
	case len(toStable) > 0 && len(toAll) == 0:
		r.report(finding.WeightWithoutRouter, r.Ref, r.source.Locate("spec", "strategy", "canary", "stableService"),
			fmt.Sprintf("It has no router, and %s uses only Service %s, which Rollouts pins to the stable pods. "+
				"The canary gets 0%% of that traffic at every step, and 100%% at promotion.", kindAndName(toStable[0].ref), canary.StableService),
			"Send the Ingress to a Service that selects all the pods, or drop stableService. "+waysToExactWeights(toStable))
	case len(far) > 0:
		shares := listed(far, func(step int) string {
			split := splitPods(replicas, weightAt(step), maySurge)
			return fmt.Sprintf("setWeight %d gives it %.0f%% (%d of %s)", weightAt(step), split.percent(), split.canary, counted(split.total, "pod"))
		})
		finest := slices.MinFunc(far, func(a, b int) int { return cmp.Compare(finenessOf(weightAt(a)), finenessOf(weightAt(b))) })
		r.report(finding.WeightWithoutRouter, r.Ref, r.source.Locate("spec", "strategy", "canary", "steps", far[0], "setWeight"),
			fmt.Sprintf("It has no router, so the canary's traffic follows its share of the pods. With %s, %s.", basis, shares),
			fmt.Sprintf("Use weights that the pods can give, or run %d replicas. %s",
				int(math.Ceil(100/float64(finenessOf(weightAt(finest))))), waysToExactWeights(toAll)))
	}
}

func isFar(share, weight float64) bool {
	return math.Abs(share-weight) > farPoints || share >= 2*weight || share == 0
}

// finenessOf is the smaller side of a split, which decides how many pods it takes.
func finenessOf(weight int) int { return min(weight, 100-weight) }

// fewestReplicas returns the pod count at which the shares are coarsest, and how to say it.
func (r *rollout) fewestReplicas() (int, string) {
	if scalers := r.near(r.Ref, query{byScaledRollout, "", r.Ref.Namespace, r.Ref.Name}); len(scalers) > 0 {
		spec, _ := tree.Get(scalers[0].Unstructured.Object, "spec")
		hpa, _ := tree.Get(spec, "minReplicas")
		keda, _ := tree.Get(spec, "minReplicaCount")
		least, _ := tree.Number(cmp.Or(hpa, keda))
		replicas := max(1, int(least))
		return replicas, fmt.Sprintf("%s, the minimum of %s", counted(replicas, "replica"), kindAndName(scalers[0].ref))
	}
	replicas := 1
	if r.Spec.Replicas != nil {
		replicas = int(*r.Spec.Replicas)
	}
	return replicas, counted(replicas, "replica")
}

// ingresses returns those that use r's pinned stable Service, and those that can reach the canary.
func (r *rollout) ingresses() (toStable, toAll []*entry) {
	using := func(service string) []*entry {
		return r.near(r.Ref, query{byBackend, ingressKind, r.Ref.Namespace, service})
	}
	canary := r.Spec.Strategy.Canary
	toAll = using(canary.CanaryService)
	for _, service := range r.selectingServices() {
		if name := service.ref.Name; name != canary.StableService && name != canary.CanaryService {
			toAll = append(toAll, using(name)...)
		}
	}
	return using(canary.StableService), toAll
}

func waysToExactWeights(ingresses []*entry) string {
	for _, ingress := range ingresses {
		class := cmp.Or(ingress.GetAnnotations()["kubernetes.io/ingress.class"], tree.Text(ingress.Unstructured.Object, "spec", "ingressClassName"))
		switch {
		case strings.Contains(class, "application-gateway"):
			return "Azure Application Gateway cannot weigh. For exact weights, move to Application Gateway for Containers " +
				"with the Gateway API plugin, or put Traefik, NGINX or an Istio gateway behind it as the router."
		case class == "nginx" || class == "alb":
			return fmt.Sprintf("For exact weights, add trafficRouting.%s for %s.", class, kindAndName(ingress.ref))
		}
	}
	return "For exact weights, add trafficRouting with a router such as Gateway API, Istio or Traefik."
}

// ingressBackends returns the names of the Services that an Ingress uses, in either API version.
func ingressBackends(ingress map[string]any) []string {
	defaultBackend, _ := tree.Get(ingress, "spec", "defaultBackend")
	oldDefault, _ := tree.Get(ingress, "spec", "backend")
	backends := []any{defaultBackend, oldDefault}
	for _, rule := range tree.List(ingress, "spec", "rules") {
		for _, path := range tree.List(rule, "http", "paths") {
			backend, _ := tree.Get(path, "backend")
			backends = append(backends, backend)
		}
	}
	var names []string
	for _, backend := range backends {
		if name := cmp.Or(tree.Text(backend, "service", "name"), tree.Text(backend, "serviceName")); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
