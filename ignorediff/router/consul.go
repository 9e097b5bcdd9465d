package router

import (
	"cmp"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

var consul = router{name: "Consul", key: "hashicorp/consul", plugin: true, shapes: []*claim.Shape{consulWeights, consulFilter}, claim: claimConsul}

var (
	consulSplitter = kind("consul.hashicorp.com", "ServiceSplitter", "servicesplitters")
	consulResolver = kind("consul.hashicorp.com", "ServiceResolver", "serviceresolvers")
	consulSubset   = trait("subset", "serviceSubset")
	consulWeights  = weightShape(consulSplitter, "weights", keys("spec"), list("splits", consulSubset))
	consulFilter   = removable(shape(consulResolver, "filters", claim.Overwrite, keys("spec", "subsets"), userKey, keys("filter")))
)

func claimConsul(r *reading, at settings) error {
	var config struct {
		ServiceName      string `json:"serviceName"`
		StableSubsetName string `json:"stableSubsetName"`
		CanarySubsetName string `json:"canarySubsetName"`
		MetaSuffix       string `json:"serviceMetaAnnotationSuffix"`
	}
	if err := at.decode(&config); err != nil {
		return err
	}
	if config.StableSubsetName == "" || config.CanarySubsetName == "" {
		return at.fail("needs stableSubsetName and canarySubsetName")
	}
	r.APIs = append(r.APIs, API{Router: "Consul", Group: consulSplitter.Groups[0], Version: "v1alpha1"})
	r.serve(config.ServiceName)

	splitter := r.refer(consulSplitter, config.ServiceName, at.at("serviceName"))
	r.claim(splitter, shiftsWeights, trafficSticks, r.weigh(splitter, split{
		stable:    consulWeights.At(consulSubset.Is(config.StableSubsetName)),
		canary:    consulWeights.At(consulSubset.Is(config.CanarySubsetName)),
		omitsZero: true,
	})...)

	filter := "Service.Meta." + cmp.Or(config.MetaSuffix, "version") + " == "
	r.claim(r.refer(consulResolver, config.ServiceName, at.at("serviceName")),
		"points the subsets at the stable and the canary version", "the stable subset selects a version that no longer runs",
		claim.Write{Field: consulFilter.Keyed(config.StableSubsetName), Resting: filter + "promoted"},
		claim.Write{Field: consulFilter.Keyed(config.CanarySubsetName), Resting: claim.Absent{}, Midway: filter + "next"},
	)
	return nil
}
