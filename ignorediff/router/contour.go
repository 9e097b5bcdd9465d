package router

import "github.com/truce-gitops/truce/ignorediff/claim"

var contour = router{name: "Contour", key: "argoproj-labs/contour", plugin: true, shapes: []*claim.Shape{contourWeights}, claim: claimContour}

var (
	contourProxy    = kind("projectcontour.io", "HTTPProxy", "httpproxies")
	contourServices = trait("service", "services.[].name")
	contourWeights  = weightShape(contourProxy, "weights", keys("spec"), list("routes", contourServices), list("services", byName))
)

func claimContour(r *reading, at settings) error {
	var config struct {
		HTTPProxies []string `json:"httpProxies"`
	}
	if err := at.decode(&config); err != nil {
		return err
	}
	r.APIs = append(r.APIs, API{Router: "Contour", Group: contourProxy.Groups[0], Version: "v1"})
	routes := contourServices.Is(r.canary.CanaryService)
	for i, name := range config.HTTPProxies {
		target := r.refer(contourProxy, name, at.at("httpProxies", i))
		r.claim(target, shiftsWeights, trafficSticks, r.weigh(target, split{
			stable:    contourWeights.At(routes, byName.Is(r.canary.StableService)),
			canary:    contourWeights.At(routes, byName.Is(r.canary.CanaryService)),
			omitsZero: true,
		})...)
	}
	return nil
}
