package argocd

import (
	"strings"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/stamp"
	"github.com/truce-gitops/truce/internal/tree"
)

// RespectIgnoreDifferences applies to the whole app. This is what it would do
// to the rules that the user wrote.

// RespectFreezes reports whether RespectIgnoreDifferences would make one of the
// app's rules drop Git edits to a whole list, or to the pod template of a release.
func (a App) RespectFreezes(inventory claim.Inventory) bool {
	inventory.Targets = nil
	return a.setup(inventory).respectEffect().frozen != ""
}

type respectEffect struct {
	// frozen says which rule would drop which edits, or is empty.
	frozen string
	// others are the rules whose fields a sync would no longer write.
	others []string
}

func (s *setup) respectEffect() (effect respectEffect) {
	if len(s.Rules)+len(s.Settings.rules) == 0 {
		return effect
	}
	released, claimed := map[claim.Ref]bool{}, map[claim.Ref]bool{}
	for _, release := range s.inventory.Releases {
		released[release.Rollout], released[release.Workload] = true, true
	}
	for _, subject := range s.subjects {
		claimed[subject.Ref] = true
	}
	for _, object := range s.inventory.Objects {
		ref := s.inventory.RefOf(object)
		for _, e := range s.rules.on(ref) {
			switch {
			case e.own != nil || inertWithoutStamp(e, object.GetAnnotations()):
			case e.entersList() && !hasKeyedLists(ref.Group):
				return respectEffect{frozen: "with the " + e.String() + " it would drop Git edits to a list"}
			case released[ref] && hidesTemplate(object.Object, e):
				return respectEffect{frozen: "with the " + e.String() + " it would drop Git edits to the pod template of " + ref.String()}
			case !claimed[ref]:
				effect.others = append(effect.others, "the "+e.String())
			}
		}
	}
	return effect
}

func hidesTemplate(object map[string]any, e expression) bool {
	whole, _ := tree.Get(object, "spec", "template")
	left, _ := tree.Get(e.remove(object), "spec", "template")
	return len(tree.Missing(whole, left)) > 0
}

// inertWithoutStamp reports whether e is one of the static rules that read
// stamps, and the object has none.
func inertWithoutStamp(e expression, annotations map[string]string) bool {
	return strings.Contains(e.text, stamp.Annotation) && annotations[stamp.Annotation] == ""
}
