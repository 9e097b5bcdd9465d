package check

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/truce-gitops/truce/ignorediff/argocd"
	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/ignorediff/flux"
	"github.com/truce-gitops/truce/internal/repo"
)

// App is an app together with the model of its engine.
type App struct {
	*repo.App
	// Inventory holds what the app applies, and the claims on it of any app's
	// Rollouts. Its Targets were all seen, and have the stamps of truce's plugin.
	Inventory claim.Inventory
	// One of ArgoCD and Flux is set, unless the app's definition could not be read.
	ArgoCD *argocd.App
	Flux   *flux.App
	// Findings are those that arose from this app or its Rollouts, less the suppressed.
	Findings []finding.Finding
}

func (a *App) guarded() bool {
	return a.ArgoCD != nil && a.ArgoCD.Guard || a.Flux != nil && a.Flux.Guard
}

// askEngine has the engine's model judge the app, exactly as generate does.
func (s *scope) askEngine() {
	s.app.Inventory = s.inventory()
	s.order = sync.OnceValue(func() argocd.Order { return argocd.NewOrder(s.app.Inventory) })
	judge := s.judgeFlux
	if s.app.Kind == repo.Application {
		judge = s.judgeArgoCD
	}
	findings, err := judge()
	if err != nil {
		s.skips = append(s.skips, repo.Skip{
			App: s.app.Ref, Position: s.app.Locate("spec"), Cause: repo.Failed, Cluster: s.cluster, Namespace: s.namespace,
			Reason: err.Error(), Remedy: "Correct the field. The app's rules were not checked.",
		})
	}
	for _, f := range findings {
		s.place(f)
	}
}

func (s *scope) inventory() claim.Inventory {
	inventory := claim.Inventory{Namespace: s.namespace}
	for _, e := range s.entries {
		inventory.Objects = append(inventory.Objects, e.Unstructured)
	}
	for _, ref := range slices.SortedFunc(maps.Keys(s.targets), claim.Ref.Compare) {
		inventory.Targets = append(inventory.Targets, *s.targets[ref])
	}
	for _, r := range s.rollouts {
		inventory.Releases = append(inventory.Releases, r.Release)
	}
	return inventory
}

func (s *scope) judgeArgoCD() ([]finding.Finding, error) {
	app, err := argocd.ParseApp(s.app.Object.Unstructured)
	if err != nil {
		return nil, err
	}
	app.Version, app.Guard = s.versions.ArgoCD, s.settings.Guard
	if settings := s.platform.ArgoCD; settings != nil {
		app.Settings = once(&s.memo, settings, func() (argocd.Settings, error) { return argocd.ParseSettings(settings.Data), nil })
		if on, _ := strconv.ParseBool(settings.Params["controller.diff.server.side"]); on && !optsOutOfServerSideDiff(s.app.App) {
			app.ServerSideDiff = true
		}
	}
	s.app.ArgoCD = &app
	switch {
	case s.app.Sidecar != nil:
		return s.judgeWithPlugin(), nil
	case isFilledByParent(s.app.App):
		return s.judgeFilled()
	}
	return app.Judge(s.app.Inventory), nil
}

func optsOutOfServerSideDiff(app *repo.App) bool {
	return strings.Contains(app.Object.GetAnnotations()["argocd.argoproj.io/compare-options"], "ServerSideDiff=false")
}

func (s *scope) judgeFlux() ([]finding.Finding, error) {
	app, err := flux.ParseApp(s.app.Object.Unstructured)
	if err != nil {
		return nil, err
	}
	controller := repo.KustomizeController
	if s.app.Kind == repo.HelmRelease {
		controller = repo.HelmController
	}
	app.Version, app.Guard = s.versions.Flux, s.settings.Guard
	app.CancelOnNewRevision, _ = s.platform.FeatureGate(controller, "CancelHealthCheckOnNewRevision")
	s.app.Flux = &app
	return app.Judge(s.app.Inventory), nil
}
