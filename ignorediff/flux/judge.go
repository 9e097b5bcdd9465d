package flux

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/finding"
	"github.com/truce-gitops/truce/ignorediff/plan"
	"github.com/truce-gitops/truce/internal/model"
	"github.com/truce-gitops/truce/internal/tree"
)

// setup is an App together with what it applies.
type setup struct {
	App
	inventory claim.Inventory
	subjects  []*model.Subject
	rules     *ruleSet
}

func (a App) setup(inventory claim.Inventory) *setup {
	return &setup{a, inventory, model.Subjects(inventory.Targets), newRuleSet(a.Rules)}
}

// guarded reports whether the guard protects s. A forced Helm upgrade replaces objects.
func (a App) guarded(s *model.Subject) bool {
	return a.Guard && !s.GuardOff() && (!a.isHelm() || !a.force)
}

func (s *setup) pointers(subject *model.Subject) []pointer {
	if !s.hasRules() {
		return nil
	}
	return s.rules.on(subject)
}

func (s *setup) simulate(subject *model.Subject) model.Outcome {
	if s.isHelm() {
		return subject.Simulate(s.upgrader(subject, s.pointers(subject)), s.guarded(subject))
	}
	return subject.Simulate(applier{subject, s.pointers(subject)}, s.guarded(subject))
}

// Judge reports each promise that the app breaks, each rule at fault, and each
// Rollout whose health Flux gets wrong. It passes over Targets that were not seen.
func (a App) Judge(inventory claim.Inventory) []finding.Finding {
	current := a.setup(inventory)
	return current.judge(sync.OnceValue(func() *proposal { return current.propose(plan.Options{ReplaceHarmful: true}) }))
}

// judge takes the best proposal only to word remedies, so that none promises
// what truce could not deliver.
func (s *setup) judge(best func() *proposal) []finding.Finding {
	findings := slices.Concat(model.Map(s.subjects, func(subject *model.Subject) []finding.Finding { return s.judgeSubject(subject, best) })...)
	for i := range s.Rules {
		if err := s.ruleError(i); err != nil && len(s.rules.kept(i)) > 0 {
			found := finding.New(finding.RuleInvalid, s.Ref, fmt.Sprintf("Flux cannot use this rule: %v.", err), "Correct the rule, or remove it.")
			found.Place = inApp(s.rulesPath(), i)
			findings = append(findings, found)
		}
	}
	return model.Finish(s.Ref, append(findings, s.judgeHealth(s.inventory.Releases)...))
}

func (s *setup) ruleError(rule int) error {
	if !s.hasRules() {
		return fmt.Errorf("a %s has no ignore rules in Flux %s", s.Ref.Kind, s.Version)
	}
	return s.rules.invalid[rule]
}

func (s *setup) judgeSubject(subject *model.Subject, best func() *proposal) []finding.Finding {
	if !subject.Seen() {
		return nil
	}
	outcome := s.simulate(subject)
	findings := s.judgePointers(subject)
	if failure, failed := errors.AsType[adoptionError](outcome.Failure); failed {
		findings = append(findings, subject.AppFinding(s.Ref, finding.RuleInvalid,
			fmt.Sprintf("The next change to %s fails to apply, and stops the whole Kustomization. The cause is the path %v.", subject.Ref, failure),
			replaceRemedy, s.placeOf(failure.pointer)))
	}
	if slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.ID == finding.EditDropped }) {
		outcome.Dropped = nil
	}
	findings = append(findings, subject.Findings(outcome, model.Wording{
		Trigger: s.trigger(subject),
		Drift:   "What Rollouts writes here counts as drift, so helm-controller raises a DriftDetected event at every interval.",
		Dropped: func(string) string {
			if setting := neverUpdated(subject); setting != "" {
				return "No Git edit to this object is ever applied, because it has " + setting + ". The Kustomization still reads Ready."
			}
			return "A Git edit to this object is not applied, because an ignore rule makes the apply fail."
		},
		Remedy: func(id finding.ID) (string, finding.Place) { return s.remedy(id, subject, outcome, best()) },
	})...)
	if s.Guard {
		findings = slices.Concat(findings, subject.StampFindings(), s.judgeForce(subject))
	}
	return findings
}

func (s *setup) trigger(subject *model.Subject) string {
	switch {
	case !s.isHelm():
		return "Every reconcile, at each interval and each commit,"
	case s.upgradesServerSide() || s.force || model.IsBuiltIn(subject.Ref.Group) && !slices.ContainsFunc(subject.Fields, func(f claim.Field) bool { return f.Shape.InAtomicMap() }):
		return "Every Helm upgrade, even for an unrelated change,"
	default:
		return "Drift correction, at each interval,"
	}
}

// judgeForce reports re-creation, which only an immutable field can cause in a Kustomization.
func (s *setup) judgeForce(subject *model.Subject) []finding.Finding {
	hasImmutableFields := subject.Ref.Group == "" || subject.Ref.Group == "apps"
	place := inApp([]string{"force"})
	switch {
	case s.isHelm() && s.force:
		place = inApp([]string{"upgrade", "force"})
	case !s.isHelm() && hasImmutableFields && marked(subject, forceKey, "enabled"):
		place = finding.Place{Path: tree.Path{"metadata", "annotations", forceKey}}
	case s.isHelm() || !hasImmutableFields || !s.force:
		return nil
	}
	return []finding.Finding{subject.Finding(finding.GuardBypassed,
		"With force, Flux may replace or re-create this object, which passes the guard by and resets what Rollouts wrote.",
		"Turn force off, or set it only on the objects that need it.", place)}
}

// examine returns the reach of a pointer, less what Flux makes unavoidable.
func examine(s *model.Subject, p pointer, needed []cover) model.Reach {
	if covers(needed, p) {
		return model.Reach{Aimed: true}
	}
	return s.Examine(stripper(p))
}

// judgePointers reports the paths that hide more than the claims.
func (s *setup) judgePointers(subject *model.Subject) (findings []finding.Finding) {
	pointers := s.pointers(subject)
	if len(pointers) == 0 {
		return nil
	}
	necessary := map[string]cover{}
	unavoidable := driftCovers(subject)
	if !s.isHelm() {
		unavoidable = slices.Concat(adoptable(subject, true), adoptable(subject, false))
	}
	for _, c := range unavoidable {
		necessary[tree.Pointer(c.path)] = c
	}
	var parents, dropped []tree.Path
	var firstDropping pointer
	for _, p := range pointers {
		c, isNecessary := necessary[p.text]
		var reach model.Reach
		switch {
		case isNecessary && c.parent:
			parents = append(parents, c.path)
		case isNecessary && c.field.Shape.Inserts():
			reach = model.Reach{Aimed: true, Hidden: []tree.Path{c.path}}
		case !isNecessary && p.text == "" && s.isHelm():
			reach = model.Reach{Aimed: true, Wide: true}
		case !isNecessary:
			reach = subject.Examine(stripper(p))
		}
		if !isNecessary && reach.TooWide() {
			findings = append(findings, s.tooWide(subject, p, reach))
		}
		if reach.Harmful() && !s.isHelm() {
			if dropped == nil {
				firstDropping = p
			}
			dropped = append(dropped, reach.Hidden...)
		}
	}
	if len(dropped) > 0 {
		findings = append(findings, subject.Finding(finding.EditDropped,
			fmt.Sprintf("A Git edit to %s is never applied, because the path %s ignores it. The Kustomization still reads Ready.", model.Places(dropped), firstDropping.text),
			droppedRemedy(subject), s.placeOf(firstDropping)))
	}
	return append(findings, frozen(subject, parents)...)
}

func (s *setup) tooWide(subject *model.Subject, p pointer, reach model.Reach) finding.Finding {
	hides, remedy := "fields", replaceRemedy
	if len(reach.Hidden) > 0 {
		hides = model.Places(reach.Hidden) + ","
	}
	if !reach.Aimed {
		remedy = "Remove it, unless Git is meant to have no say in those fields."
	} else if !reach.Harmful() || s.isHelm() {
		remedy = "Replace it with the rules that truce generate flux prints."
	}
	return subject.AppFinding(s.Ref, finding.RuleTooWide,
		fmt.Sprintf("On %s, the path %q also hides %s which Rollouts does not write.", subject.Ref, p.text, hides), remedy, s.placeOf(p))
}

// frozen notes the parents that are ignored only because Flux cannot adopt a key that one side lacks.
func frozen(subject *model.Subject, parents []tree.Path) []finding.Finding {
	if len(parents) == 0 {
		return nil
	}
	place := finding.Place{Path: parents[0]}
	if subject.Ref.Group == "" && subject.Ref.Kind == "Service" {
		return []finding.Finding{subject.Finding(finding.SelectorFrozen,
			"Flux must ignore the whole selector, so a Git edit to the selector is not applied. The rest of the Service follows Git.",
			"To change the selector, commit the change and make it with kubectl too. With the guard, no rule is needed.", place)}
	}
	return []finding.Finding{subject.Finding(finding.ParentFrozen,
		fmt.Sprintf("Flux must ignore all of %s, because Git or the live object lacks the claimed key. A Git edit there is not applied.", model.Places(parents)),
		"If a weight is left out of Git, state it, as 0 for the canary, and generate the rules again. Otherwise make such an edit with kubectl too, or use the guard.", place)}
}
