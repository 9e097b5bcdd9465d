package check

import "github.com/truce-gitops/truce/ignorediff/finding"

var stampMissing = rule{
	id:      finding.StampMissing,
	summary: "A claimed object has no stamp, so the guard does not protect it.",
	cause: `Reported with <<--guard>>. The guard acts only on objects that carry its label and their claims. truce judges the
app as if the guard held this object, so this finding stands for all that a sync would undo without it.

An object is not reported if truce's plugin stamps it when it renders, or if its label is <<truce.gitops/guard: "off">>. The
latter is judged as an object without the guard.`,
	remedy: `Run <<truce fix --guard>>, or add the stamp with <<truce stamp>>. [The guard](../guard.md) shows how for charts and
remote bases.`,
}
