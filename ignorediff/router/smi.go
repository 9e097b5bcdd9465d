package router

import (
	"cmp"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

// SMI claims nothing: the controller creates and owns the TrafficSplit.
var smi = router{name: "SMI", key: "smi", reads: []claim.Kind{smiTrafficSplit}, claim: claimSMI}

var smiTrafficSplit = kind("split.smi-spec.io", "TrafficSplit", "trafficsplits")

func claimSMI(r *reading, at settings) error {
	var config struct {
		RootService      string `json:"rootService"`
		TrafficSplitName string `json:"trafficSplitName"`
	}
	if err := at.decode(&config); err != nil {
		return err
	}
	r.APIs = append(r.APIs, API{Router: "SMI", Group: smiTrafficSplit.Groups[0], Version: "v1alpha1", Flag: "traffic-split-api-version"})
	r.serve(config.RootService)
	r.create(smiTrafficSplit, cmp.Or(config.TrafficSplitName, r.Ref.Name), everyReconcileFails)
	return nil
}
