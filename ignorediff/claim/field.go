package claim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/internal/tree"
)

// Field is a Shape narrowed to the places that one Rollout writes.
type Field struct {
	Shape *Shape
	// Key fills the Step of the Shape that has none.
	Key string
	// Items holds one Match for each list on the Shape's path, outermost first.
	Items []Match
}

// At returns the Field of s that the matches pick, one for each list.
func (s *Shape) At(items ...Match) Field { return Field{Shape: s, Items: items} }

// Keyed returns the Field of s under a map key that the user chooses.
func (s *Shape) Keyed(key string) Field { return Field{Shape: s, Key: key} }

// KeyOf returns the map key of one of the steps of f's Shape.
func (f Field) KeyOf(step Step) string { return cmp.Or(step.Key, f.Key) }

// Paths returns where f lies in object, as map keys and list indexes. List
// items on a path exist; the map keys after the last of them may not.
func (f Field) Paths(object map[string]any) [][]any {
	return f.walk(nil, object, nil, f.Shape.Path, f.Items)
}

// Values returns what object holds at f, in order.
func (f Field) Values(object map[string]any) []any {
	return f.collect(nil, object, f.Shape.Path, f.Items)
}

// collect is walk for the values, which needs none of its paths.
func (f Field) collect(values []any, node any, steps []Step, items []Match) []any {
	for i, step := range steps {
		fields, _ := node.(map[string]any)
		child, ok := fields[f.KeyOf(step)]
		if !ok {
			return values
		}
		if node = child; !step.IsList() {
			continue
		}
		for _, item := range tree.List(node) {
			if items[0].Picks(item) {
				values = f.collect(values, item, steps[i+1:], items[1:])
			}
		}
		return values
	}
	return append(values, node)
}

// Lists returns the paths of the lists that an inserting Field adds items to.
// Like the last keys of Paths, a list may not exist.
func (f Field) Lists(object map[string]any) [][]any {
	steps := slices.Clone(f.Shape.Path)
	steps[len(steps)-1].Traits = nil
	return f.walk(nil, object, nil, steps, f.Items)
}

func (f Field) walk(found []tree.Path, node any, at tree.Path, steps []Step, items []Match) []tree.Path {
	if at == nil {
		// One buffer serves every branch, since only finished paths are kept.
		at = make(tree.Path, 0, 2*len(steps))
	}
	for i, step := range steps {
		key := f.KeyOf(step)
		fields, _ := node.(map[string]any)
		node, at = fields[key], append(at, key)
		if !step.IsList() {
			continue
		}
		for index, item := range tree.List(node) {
			if items[0].Picks(item) {
				found = f.walk(found, item, append(at, index), steps[i+1:], items[1:])
			}
		}
		return found
	}
	return append(found, slices.Clone(at))
}

// String spells f for people: spec.http[name=primary].route[host=a|b].weight.
func (f Field) String() string {
	var text strings.Builder
	items := f.Items
	for _, step := range f.Shape.Path {
		key := tree.Dotted(tree.Path{f.KeyOf(step)})
		if text.Len() > 0 && key[0] != '[' {
			text.WriteByte('.')
		}
		text.WriteString(key)
		if step.IsList() {
			text.WriteString("[" + items[0].String() + "]")
			items = items[1:]
		}
	}
	return text.String()
}

// union returns one Field that covers exactly f and other, when they differ
// in no more than the names of their innermost list.
func (f Field) union(other Field) (Field, bool) {
	if f.Shape != other.Shape || f.Key != other.Key {
		return Field{}, false
	}
	last := len(f.Items) - 1
	if last < 0 {
		return f, true
	}
	if !slices.EqualFunc(f.Items[:last], other.Items[:last], Match.equal) {
		return Field{}, false
	}
	match, ok := f.Items[last].union(other.Items[last])
	f.Items = append(slices.Clone(f.Items[:last]), match)
	return f, ok
}
