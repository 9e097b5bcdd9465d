package claim

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/internal/tree"
)

// Target is an object with all the claims on it.
type Target struct {
	Ref Ref
	// Object is the object as Git has it, or nil when it was not seen.
	Object *unstructured.Unstructured
	Claims []Claim
}

// Fields returns the claimed fields, with neighbours merged, in the order of the claims.
func (t Target) Fields() []Field {
	var fields []Field
	for _, claim := range t.Claims {
	writes:
		for _, write := range claim.Writes {
			for i, field := range fields {
				if merged, ok := field.union(write.Field); ok {
					fields[i] = merged
					continue writes
				}
			}
			fields = append(fields, write.Field)
		}
	}
	return fields
}

// Rollouts returns the Rollouts that claim the object, sorted.
func (t Target) Rollouts() []Ref {
	rollouts := make([]Ref, len(t.Claims))
	for i, claim := range t.Claims {
		rollouts[i] = claim.Rollout
	}
	slices.SortFunc(rollouts, Ref.Compare)
	return slices.Compact(rollouts)
}

// Deletes returns the paths of the list items in Git that Rollouts removes.
func (t Target) Deletes() (paths [][]any) {
	for _, claim := range t.Claims {
		paths = append(paths, claim.Deletes...)
	}
	return paths
}

// Phase is a stretch of a release in which an object looks the same to an engine.
type Phase string

// The phases.
const (
	// Resting is the time between releases, after the first.
	Resting Phase = "resting"
	// Shifting is a release with values changed and no list item inserted.
	Shifting Phase = "shifting"
	// Routing is a release with header, mirror or experiment routes in place too.
	Routing Phase = "routing"
)

// State is how the cluster holds an object in one Phase.
type State struct {
	Phase Phase
	// Live shares memory with the Target's Object. Copy it before changing it.
	Live map[string]any
}

// States returns the distinct states that the object passes through in a
// release, ending in the one furthest from Git. An unseen object has none.
func (t Target) States() []State {
	if t.Object == nil {
		return nil
	}
	var states []State
	kept := tree.Remove(t.Object.Object, t.Deletes()...).(map[string]any)
	phases := []Phase{Resting, Shifting, Routing}
	for i, phase := range phases {
		if i > 0 && !t.differs(phases[i-1], phase) {
			continue
		}
		live := t.Written(kept, phase)
		if len(states) == 0 || !tree.Equal(live, states[len(states)-1].Live) {
			states = append(states, State{phase, live})
		}
	}
	return states
}

// differs reports whether Rollouts writes anything else in one phase than in another.
func (t Target) differs(a, b Phase) bool {
	return slices.ContainsFunc(t.Claims, func(claim Claim) bool {
		return slices.ContainsFunc(claim.Writes, func(write Write) bool { return !tree.Equal(write.value(a), write.value(b)) })
	})
}

// Written returns object as it is once Rollouts has written its values for phase.
func (t Target) Written(object map[string]any, phase Phase) map[string]any {
	var edits []tree.Edit
	var inserts []Write
	for _, claim := range t.Claims {
		for _, write := range claim.Writes {
			value := write.value(phase)
			if value == nil {
				continue
			}
			if write.Shape.Inserts() {
				inserts = append(inserts, write)
				continue
			}
			for _, path := range write.Paths(object) {
				_, remove := value.(Absent)
				edits = append(edits, tree.Edit{Path: path, Value: value, Remove: remove})
			}
		}
	}
	object = tree.Apply(object, edits).(map[string]any)
	return insertAll(object, inserts, phase)
}

func (w Write) value(phase Phase) any {
	if phase == Resting || w.Midway == nil || phase == Shifting && w.Shape.Inserts() {
		return w.Resting
	}
	return w.Midway
}

// insertAll keeps the order of the writes at either end of a list.
func insertAll(object map[string]any, writes []Write, phase Phase) map[string]any {
	for _, write := range writes {
		if write.Shape.Change == Append {
			object = write.insert(object, write.value(phase))
		}
	}
	for _, write := range slices.Backward(writes) {
		if write.Shape.Change == Prepend {
			object = write.insert(object, write.value(phase))
		}
	}
	return object
}

// insert puts item into each list, in place of any that the Field already picks.
func (w Write) insert(object map[string]any, item any) map[string]any {
	var edits []tree.Edit
	for _, path := range w.Lists(object) {
		items := tree.List(object, path...)
		if items == nil {
			continue
		}
		items = slices.DeleteFunc(slices.Clone(items), w.Items[len(w.Items)-1].Picks)
		at := len(items)
		if w.Shape.Change == Prepend {
			at = 0
		}
		edits = append(edits, tree.Edit{Path: path, Value: slices.Insert(items, at, item)})
	}
	return tree.Apply(object, edits).(map[string]any)
}
