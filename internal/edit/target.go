package edit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/truce-gitops/truce/internal/manifest"
	"github.com/truce-gitops/truce/internal/marker"
	"github.com/truce-gitops/truce/internal/tree"
)

// target is one field in one document, and what its apps together need of it.
type target struct {
	*field
	place
	intents []*intent
	// conflict says why no one value suits all of them.
	conflict error
}

// place is the document that decides a field of an app, and the path in it to
// the mapping with the app's metadata and spec.
type place struct {
	object manifest.Object
	base   tree.Path
	// inText is set when that is an ApplicationSet's templatePatch.
	inText bool
}

// targets returns the fields that apps with one definition need changed.
func (r *run) targets(intents []*intent) (targets []*target) {
	var fields []string
	for _, in := range intents {
		for _, f := range in.fields {
			if !slices.Contains(fields, f.name) {
				fields = append(fields, f.name)
			}
		}
	}
	for _, name := range fields {
		for _, shared := range gather(name, intents, func(u *unit) place { return r.placeOf(u, name) }) {
			if shared.conflict == nil || shared.holds() {
				targets = append(targets, shared)
				continue
			}
			// Apps that need different things may each have a patch to hold them.
			targets = append(targets, gather(name, shared.intents, func(u *unit) place {
				at, patches := r.placeOf(u, name), r.patchesOf(u)
				if len(patches) > 0 && sourceOf(at.object) == sourceOf(u.definition()) && !tree.Has(u.app.Object.Object, specPath(name)...) {
					at.object = patches[len(patches)-1]
				}
				return at
			})...)
		}
	}
	return targets
}

// gather returns a target for each place that decides a field of some of the apps.
func gather(name string, intents []*intent, placeOf func(*unit) place) (targets []*target) {
	for _, sharing := range groupBy(intents, func(in *intent) string {
		at := placeOf(in.unit)
		return fmt.Sprint(at.object.Position, sourceOf(at.object).name, at.base, at.inText)
	}) {
		t := &target{place: placeOf(sharing[0].unit), intents: sharing}
		t.field, t.conflict = merge(name, sharing)
		targets = append(targets, t)
	}
	return targets
}

func (r *run) placeOf(u *unit, name string) place {
	field, definition := specPath(name), u.definition()
	path := u.app.Origin.PathOf(field...)
	if path[len(path)-1] == "templatePatch" {
		return place{object: definition, inText: true}
	}
	at := place{object: definition, base: path[:len(path)-len(field)]}
	// A patch that sets the field replaces it whole, so the edit belongs there.
	value, _ := tree.Get(definition.Object, path...)
	for _, patch := range r.patchesOf(u) {
		if patched, ok := tree.Get(patch.Object, path...); ok && tree.Equal(patched, value) {
			at.object = patch
		}
	}
	return at
}

// patchesOf returns the strategic merge patches, in files of their own, that
// name the definition of an app.
func (r *run) patchesOf(u *unit) (patches []manifest.Object) {
	if !u.app.Origin.Built {
		return nil
	}
	definition := u.definition()
	for _, file := range u.app.Origin.Inputs {
		for _, object := range r.objectsIn(file) {
			named := object.GetName() == sourceOf(definition).name || object.GetName() == definition.GetName()
			if named && object.GroupVersionKind().GroupKind() == definition.GroupVersionKind().GroupKind() && len(r.now.defined[sourceOf(object)]) == 0 {
				patches = append(patches, object)
			}
		}
	}
	return patches
}

// objectsIn returns what can be read of a file or folder that a build has read.
func (r *run) objectsIn(name string) []manifest.Object {
	objects, ok := r.now.parsed[name]
	if !ok && manifest.HasExtension(name) {
		if file, _, err := read(r.files, name); err == nil {
			objects, _ = manifest.Parse(name, file.After, manifest.Options{})
		}
		r.now.parsed[name] = objects
	}
	return objects
}

// holds reports whether there is nothing to change. Where the apps disagree,
// that is when each already has what it needs.
func (t *target) holds() bool {
	return !slices.ContainsFunc(t.intents, func(in *intent) bool {
		if t.conflict == nil {
			return len(t.replaced) > 0 || !t.holdsIn(in.app.Object.Object, in.marks)
		}
		f := in.field(t.name)
		return f != nil && (len(f.replaced) > 0 || !f.holdsIn(in.app.Object.Object, nil))
	})
}

// takesAway reports whether something of truce's or the user's is removed or replaced.
func (t *target) takesAway() bool {
	first := t.intents[0]
	items, _ := itemsOf(first.app.Object.Object, t.name)
	return len(t.replaced)+len(t.obsolete(items, first.marks)) > 0
}

func (t *target) write(w *workspace) error {
	doc, err := w.document(t.object)
	switch {
	case err != nil:
		return err
	case t.inText:
		return fmt.Errorf("the templatePatch of its ApplicationSet sets %s", t.name)
	case t.conflict != nil:
		return t.conflict
	}
	first := t.intents[0]
	if err := t.field.write(doc, t.base, first.app.Object.Object, first.marks); err != nil {
		if located, ok := errors.AsType[*manifest.Error](err); ok {
			return located.Cause
		}
		return err
	}
	return nil
}

func (t *target) arrivedIn(after *unit) bool {
	at := slices.IndexFunc(t.intents, func(in *intent) bool { return in.key == after.key })
	if at < 0 {
		return true
	}
	before := t.intents[at]
	old, _ := itemsOf(before.app.Object.Object, t.name)
	items, _ := itemsOf(after.app.Object.Object, t.name)
	for i := range t.replaced {
		if contains(items, old[i]) {
			return false
		}
	}
	marks, err := marker.Read(after.app.Object)
	return err == nil && t.holdsIn(after.app.Object.Object, before.marks) && t.holdsIn(after.app.Object.Object, marks)
}
