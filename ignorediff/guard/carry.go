package guard

import (
	"fmt"
	"slices"
	"strings"

	admission "k8s.io/api/admissionregistration/v1"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

// carryPolicy carries the claimed fields of one kind over from the live object.
//
// Values come only from the same place in the live object, so the result
// always decodes: if it did not, the write would fail whatever the policy says.
func carryPolicy(shapes []*claim.Shape, options Options) (policy, error) {
	kind := shapes[0].Kind
	layout, err := arrange(shapes)
	if err != nil {
		return policy{}, fmt.Errorf("the guard cannot keep a field of %s: %w", kind.Name, err)
	}
	r := newReader(options)
	patch := &patch{}
	for _, shape := range layout.values {
		patch.edits = append(patch.edits, r.carryValue(shape))
	}
	if len(layout.shares) > 0 {
		patch.edits = append(patch.edits, r.carryShares(layout.shares))
	}
	for _, list := range layout.lists {
		r.carryList(list, patch)
	}
	return policy{
		name:  strings.TrimSuffix(kind.Resource+"."+kind.Groups[0], "."),
		rules: []admission.NamedRuleWithOperations{rule(kind, []string{kind.Resource}, admission.Update)},
		conditions: []admission.MatchCondition{{Name: "stamped-and-updated-by-an-engine", Expression: fill(`
request.?options.?fieldManager.orValue('') in $managers &&
object.metadata.?labels[?$label].orValue('') == $on &&
object.metadata.?annotations[?$annotation].hasValue()`, stampPaths.and(with{"managers": quoteLines(sortedSet(options.FieldManagers))}))}},
		variables: r.variables,
		patch:     patch.String(),
	}, nil
}

// patch holds the parts of a JSON patch, in the order in which they are made.
//
// A variable cannot hold a JSONPatch, so it gives a list of edits instead. An
// edit has a path, and a value unless it removes. An empty one does nothing.
type patch struct {
	edits []string
	// ready are expressions that give JSONPatches, which may copy what the edits wrote.
	ready []string
	// moves are edits that shift the items of a list.
	moves []string
}

func (p *patch) String() string {
	return strings.Join(slices.Concat(jsonPatches(p.edits), p.ready, jsonPatches(p.moves)), " +\n")
}

func jsonPatches(edits []string) []string {
	if len(edits) == 0 {
		return nil
	}
	return []string{fill(`
(
  $edits
).map(edit, has(edit.path), has(edit.value)
  ? JSONPatch{op: 'add', path: edit.path, value: edit.value}
  : JSONPatch{op: 'remove', path: edit.path})`, with{"edits": strings.Join(edits, " +\n")})}
}
