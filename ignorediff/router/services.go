package router

import "github.com/truce-gitops/truce/ignorediff/claim"

const (
	hashLabel           = "rollouts-pod-template-hash"
	managedByAnnotation = "argo-rollouts.argoproj.io/managed-by-rollouts"
)

var (
	serviceKind      = kind("", "Service", "services")
	serviceSelector  = shape(serviceKind, "selector", claim.AddKey, keys("spec"), atomic("selector"), keys(hashLabel))
	serviceManagedBy = managedByShape(serviceKind)
	serviceShapes    = []*claim.Shape{serviceSelector, serviceManagedBy}
)

func managedByShape(kind claim.Kind) *claim.Shape {
	return shape(kind, "managed-by", claim.AddKey, keys("metadata", "annotations", managedByAnnotation))
}

func (r *reading) claimServices(strategy settings) {
	const mixes = "the Service sends traffic to every version until Rollouts next reconciles"
	if blueGreen := r.Spec.Strategy.BlueGreen; blueGreen != nil {
		at := strategy.at("blueGreen")
		r.pinService(blueGreen.ActiveService, at.at("activeService"), stableHash, "pins the selector to the approved pods",
			"Rollouts takes the release for a first deploy and promotes it, with no pause and no analysis")
		r.pinService(blueGreen.PreviewService, at.at("previewService"), canaryHash, "pins the selector to the preview pods", mixes)
	}
	at := strategy.at("canary")
	r.pinService(r.canary.StableService, at.at("stableService"), stableHash, "pins the selector to the stable pods", mixes)
	r.pinService(r.canary.CanaryService, at.at("canaryService"), canaryHash, "pins the selector to the canary pods", mixes)
	if pingPong := r.canary.PingPong; pingPong != nil {
		const reason = "pins the selector to the stable and the canary pods in turn"
		const harm = "the Service sends traffic to every version until it is next the canary"
		r.pinService(pingPong.PingService, at.at("pingPong", "pingService"), canaryHash, reason, harm)
		r.pinService(pingPong.PongService, at.at("pingPong", "pongService"), stableHash, reason, harm)
	}
}

func (r *reading) pinService(name string, field settings, midwayHash, reason, harm string) {
	r.serve(name)
	r.claim(r.refer(serviceKind, name, field), reason, harm,
		claim.Write{Field: serviceSelector.At(), Resting: stableHash, Midway: midwayHash},
		claim.Write{Field: serviceManagedBy.At(), Resting: r.Ref.Name},
	)
}
