package argocd

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/plan"
	"github.com/truce-gitops/truce/ignorediff/stamp"
	"github.com/truce-gitops/truce/internal/model"
)

// What a plan does to the rules and options that the user wrote.

// RemovalDeletes reports whether taking a rule out would delete live values.
// Client-side Respect records them as applied, so the next apply removes those
// that Git lacks. Lists are safe, because Git's list is sent whole.
func (a App) RemovalDeletes(rule Rule) bool {
	return slices.ContainsFunc(rule.expressions(origin{}), a.removalDeletes)
}

func (a App) removalDeletes(e expression) bool {
	return a.Has(RespectIgnoreDifferences) && !a.Has(ServerSideApply) && (e.spelling == byManager || !e.entersList())
}

var listIndex = regexp.MustCompile(`/-?\d+(/|$)|\[\s*[^"\s]|\.\.`)

// entersList judges by spelling, since what the live object holds is unknown.
func (e expression) entersList() bool {
	return e.spelling == byManager || listIndex.MatchString(e.text)
}

func (p *proposal) removeHarmful(options plan.Options) {
	for _, invalid := range p.invalidExpressions() {
		if invalid.inApp() {
			p.remove(invalid.expression, "it does not compile")
		}
	}
	if options.AllowFreeze {
		return
	}
	for _, s := range p.subjects {
		for _, e := range p.rules.on(s.Ref) {
			if !e.inApp() {
				continue
			}
			switch reach := s.Examine(stripper(s, e)); {
			case !reach.Aimed || p.removalDeletes(e) && !onlyInLists(s, e):
			case len(reach.Hidden) > 0:
				p.remove(e, fmt.Sprintf("it hides Git edits to %s of %s", model.Places(reach.Hidden), s.Ref))
			case len(reach.LiveOnly) > 0:
				p.remove(e, fmt.Sprintf("it hides %s of the live %s but not of Git's", model.Places(reach.LiveOnly), s.Ref))
			}
		}
	}
}

func (p *proposal) remove(e expression, why string) {
	p.rules.removed[e.key()] = true
	p.notes = append(p.notes, fmt.Sprintf("Removed the %s: %s.", e, why))
}

// onlyInLists reports whether all that e hides of the live object is in claimed lists.
func onlyInLists(s *model.Subject, e expression) bool {
	return s.Seen() && !slices.ContainsFunc(s.States(), func(state claim.State) bool {
		_, stripped := stripper(s, e)(s.Git, state.Live)
		return !s.SameOutsideLists(state.Live, stripped)
	})
}

// removeRespect takes Respect out when all it does is freeze claimed lists.
func (p *proposal) removeRespect() {
	if !p.Has(RespectIgnoreDifferences) {
		return
	}
	claimed := map[claim.Ref]*model.Subject{}
	for _, s := range p.subjects {
		claimed[s.Ref] = s
	}
	for _, object := range p.inventory.Objects {
		ref := p.inventory.RefOf(object)
		for _, e := range p.rules.on(ref) {
			if inertWithoutStamp(e, object.GetAnnotations()) {
				continue
			}
			if s := claimed[ref]; s == nil || !onlyInLists(s, e) && !p.Guard {
				return
			}
		}
	}
	p.SyncOptions = slices.DeleteFunc(p.SyncOptions, func(option string) bool { return option == RespectIgnoreDifferences })
	p.notes = append(p.notes, "Removed "+RespectIgnoreDifferences+": it drops Git edits to any list with an ignored field, and no other rule needs it.")
}

// RespectFreezes reports whether one of the app's rules reaches into a list
// which RespectIgnoreDifferences would copy whole, dropping Git edits to it.
func (a App) RespectFreezes(inventory claim.Inventory) bool {
	inventory.Targets = nil
	_, freezes := a.setup(inventory).frozenByRespect()
	return freezes
}

// frozenByRespect returns an expression of the user's that reaches into a list
// which Respect would then copy whole.
func (s *setup) frozenByRespect() (expression, bool) {
	if len(s.Rules)+len(s.Settings.rules) == 0 {
		return expression{}, false
	}
	for _, object := range s.inventory.Objects {
		ref := s.inventory.RefOf(object)
		if hasKeyedLists(ref.Group) {
			continue
		}
		for _, e := range s.rules.on(ref) {
			if e.own == nil && e.entersList() && !inertWithoutStamp(e, object.GetAnnotations()) {
				return e, true
			}
		}
	}
	return expression{}, false
}

// inertWithoutStamp reports whether e is one of the static rules that read
// stamps, and the object has none.
func inertWithoutStamp(e expression, annotations map[string]string) bool {
	return strings.Contains(e.text, stamp.Annotation) && annotations[stamp.Annotation] == ""
}
