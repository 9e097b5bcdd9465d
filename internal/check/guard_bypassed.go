package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var guardBypassed = rule{
	id:      finding.GuardBypassed,
	summary: "The engine writes a claimed object in a way that the guard does not see.",
	cause: `Reported with <<--guard>>. The guard acts on updates that carry an engine's field manager. Argo CD's
<<Replace=true>> sends none, and a forced re-creation is not an update. Either resets the release's fields, as if there
were no guard.`,
	remedy: `Take <<Replace=true>> or the force option off the app or the object. Where another object needs it, set it by
annotation on that object alone.`,
}
