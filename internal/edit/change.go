package edit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/truce-gitops/truce/ignorediff/finding"
)

// change is a set of edits that is made whole or not at all.
type change struct {
	// units are all those that it bears on.
	units []*unit
	write func(*workspace) error
	// arrived reports whether a unit, loaded again, shows the change.
	arrived func(after *unit) bool
	// expected holds the findings that it is known to bring, by the unit's key.
	expected map[string][]finding.Finding
	// notes are told once it is made.
	notes []string
	// manual is what the user is told to do if it cannot be made.
	manual []Manual
	// refusal says why it cannot.
	refusal error
}

var errOverridden = errors.New("an edit there does not reach the rendered object, because a patch or a template overrides it")

// settle makes those of the changes that work, and moves on to the state they give.
func (r *run) settle(changes []*change) error {
	for {
		changes = slices.DeleteFunc(changes, r.handOver)
		if len(changes) == 0 {
			return nil
		}
		w := r.workspace()
		if refuse(changes, func(c *change) error { return c.write(w) }) {
			continue
		}
		files := w.result()
		after, err := r.load(files)
		if err != nil {
			return fmt.Errorf("the edited files would not load, so none was changed: %w", err)
		}
		if refuse(changes, func(c *change) error { return c.verify(after) }) {
			continue
		}
		r.files, r.now, r.result.Edits = files, after, append(r.result.Edits, w.edits...)
		for _, c := range changes {
			r.note(c.notes...)
		}
		return nil
	}
}

// refuse records why changes fail a test, and reports whether any does.
func refuse(changes []*change, test func(*change) error) (failed bool) {
	for _, c := range changes {
		c.refusal = test(c)
		failed = failed || c.refusal != nil
	}
	return failed
}

// handOver leaves a change to the user if it was refused.
func (r *run) handOver(c *change) bool {
	if c.refusal == nil {
		return false
	}
	for _, manual := range c.manual {
		manual.Why = c.refusal.Error()
		r.result.Manual = append(r.result.Manual, manual)
	}
	return true
}

func (c *change) verify(after *state) error {
	for _, u := range c.units {
		next := after.byKey[u.key]
		if next == nil || u.judged() && (!next.judged() || next.app.Incomplete && !u.app.Incomplete) {
			return fmt.Errorf("with the edit, %s would no longer render", u)
		}
		if !c.arrived(next) {
			return errOverridden
		}
		known := map[fault]bool{}
		for _, f := range slices.Concat(u.findings, c.expected[u.key]) {
			known[fault{id: f.ID, object: f.Object}] = true
			if f.ID == finding.CanaryReverted {
				known[fault{id: finding.CanaryResetOnEdit, object: f.Object}] = true // It is the lesser harm.
			}
		}
		for _, f := range next.findings {
			// The next pass puts Argo CD's waves in order.
			repairable := f.ID == finding.WaveDeadlock && next.app.ArgoCD != nil
			if f.Severity != finding.Note && !known[fault{id: f.ID, object: f.Object}] && !repairable {
				return fmt.Errorf("the edit would give %s a new finding, %s on %s", u, f.ID, f.Object)
			}
		}
	}
	return nil
}
