package flux

import (
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/truce-gitops/truce/health"
	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/finding"
)

const (
	// leastMargin is how much a timeout must exceed the timed steps to count as
	// covering them. A new timeout leaves margin, for pods to start.
	leastMargin = time.Minute
	margin      = 5 * time.Minute
)

// readsRollouts reports whether an expression can read a Rollout. Before 2.9,
// Flux fails on its string generation before any expression runs.
func (a App) readsRollouts() bool { return a.Version.AtLeast(2, 9) }

func (a App) hasExpression(group, kind string) bool {
	return slices.ContainsFunc(a.HealthCheckExprs, func(check kustomize.CustomHealthCheck) bool {
		return claim.GroupOf(check.APIVersion) == group && (check.Kind == kind || check.Kind == "")
	})
}

// helmPolls reports whether a Helm install or upgrade waits for custom resources.
func (a App) helmPolls() bool {
	polls := !a.Helm3Defaults
	if a.helm.WaitStrategy != nil {
		polls = a.helm.WaitStrategy.Name != helmv2.WaitStrategyLegacy
	}
	return polls && a.Version.AtLeast(2, 8) && (!orNew(a.helm.Install).DisableWait || a.upgradeWaits())
}

func (a App) upgradeWaits() bool { return !orNew(a.helm.Upgrade).DisableWait }

// waitsFor returns the test of whether the app waits for an object.
func (a App) waitsFor() func(claim.Ref) bool {
	if a.isHelm() || a.wait {
		return func(claim.Ref) bool { return a.wait || a.helmPolls() }
	}
	namespaces := map[claim.Ref][]string{}
	for _, check := range a.healthChecks {
		anywhere := claim.Ref{Group: claim.GroupOf(check.APIVersion), Kind: check.Kind, Name: check.Name}
		namespaces[anywhere] = append(namespaces[anywhere], check.Namespace)
	}
	return func(ref claim.Ref) bool {
		listed := namespaces[claim.Ref{Group: ref.Group, Kind: ref.Kind, Name: ref.Name}]
		return slices.Contains(listed, ref.Namespace) || ref.Namespace == "" && len(listed) > 0
	}
}

func healthCheckOf(apiVersion string, ref claim.Ref) meta.NamespacedObjectKindReference {
	return meta.NamespacedObjectKindReference{APIVersion: apiVersion, Kind: ref.Kind, Name: ref.Name, Namespace: ref.Namespace}
}

func (a App) timeoutPath() []string {
	if a.helm.Upgrade != nil && a.helm.Upgrade.Timeout != nil {
		return []string{"upgrade", "timeout"}
	}
	return []string{"timeout"}
}

func (a App) coversSteps(release claim.Release) bool {
	return release.Timed == 0 || a.timeout >= release.Timed+leastMargin
}

func timeoutFor(timed time.Duration) time.Duration {
	return (timed + margin + time.Minute - 1).Truncate(time.Minute)
}

// spell writes 1h30m rather than 1h30m0s.
func spell(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

func (a App) judgeHealth(releases []claim.Release) (findings []finding.Finding) {
	waitsFor := a.waitsFor()
	for _, release := range releases {
		report := func(id finding.ID, message, remedy string, path ...string) {
			found := finding.New(id, release.Rollout, message, remedy)
			found.Rollouts, found.Place = []claim.Ref{release.Rollout}, inApp(path)
			findings = append(findings, found)
		}
		switch {
		case !waitsFor(release.Rollout):
			remedy, key := a.uncheckedRemedy()
			report(finding.HealthUnchecked, "Flux never looks at this Rollout, so the "+a.Ref.Kind+" reads Ready while a release is under way, and after an abort.", remedy, key)
		case !a.readsRollouts() || !a.hasExpression(release.Rollout.Group, release.Rollout.Kind):
			remedy, key := a.unreadableRemedy()
			report(finding.HealthUnreadable, "Flux waits for this Rollout but cannot read it, because its observedGeneration is a string. Every wait runs into the timeout, even when the Rollout is Healthy.", remedy, key)
		case !a.upgradeWaits():
			remedy, key := a.uncheckedRemedy()
			report(finding.HealthUnchecked, "Upgrades do not wait for this Rollout, so the HelmRelease reads Ready while a release is under way, and after an abort.", remedy, key)
		case a.timeout > 0 && !a.coversSteps(release):
			report(finding.HealthTimeout,
				fmt.Sprintf("The timed steps take %s, and Flux gives up after %s. %s", spell(release.Timed), spell(a.timeout), a.onTimeout()),
				a.timeoutRemedy(release), a.timeoutPath()...)
		case release.OpenEnded && !release.PausedIsHealthy:
			report(finding.HealthTimeout,
				"The release waits for a person, and Flux gives up if nobody promotes it within the timeout. "+a.onTimeout(),
				fmt.Sprintf("To count that pause as ready, annotate the Rollout with %s: \"true\". Otherwise promote it in time.", health.PausedIsHealthy), a.timeoutPath()...)
		}
	}
	return findings
}

func (a App) onTimeout() string {
	if a.isHelm() {
		return "The upgrade then fails, and any remediation rolls it back mid-release."
	}
	return "The Kustomization then reads not Ready, and its dependants wait, until a retry finds the release done."
}

func (a App) timeoutRemedy(release claim.Release) string {
	remedy := fmt.Sprintf("Set %s to %s", strings.Join(a.timeoutPath(), "."), spell(timeoutFor(release.Timed)))
	if a.isHelm() || a.CancelOnNewRevision {
		return remedy + ": " + howToApply + "."
	}
	return remedy + ", but first turn on kustomize-controller's feature gate CancelHealthCheckOnNewRevision. Without it the next commit, even a revert, waits for the whole check."
}

func (a App) uncheckedRemedy() (remedy, key string) {
	switch {
	case !a.readsRollouts():
		return "Upgrade to Flux 2.9. No earlier version can read a Rollout, with or without healthCheckExprs.", "healthChecks"
	case a.isHelm():
		return "Remove disableWait, set waitStrategy.name to poller, and add the healthCheckExprs that truce generate flux prints.", "waitStrategy"
	default:
		return "Add healthChecks and healthCheckExprs for it: " + howToApply + ".", "healthChecks"
	}
}

func (a App) unreadableRemedy() (remedy, key string) {
	switch {
	case a.readsRollouts():
		return "Add healthCheckExprs for Rollouts: " + howToApply + ".", "healthCheckExprs"
	case a.isHelm():
		return "Upgrade to Flux 2.9, or set waitStrategy.name to legacy: " + howToApply + ".", "waitStrategy"
	default:
		return "Upgrade to Flux 2.9, or keep the Rollout out of wait and healthChecks: " + howToApply + ".", "wait"
	}
}
