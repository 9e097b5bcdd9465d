package guard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

// maxExact is below the largest integer that a patch can hold. The API server
// turns a larger one into a string, and would then refuse the object.
const maxExact = "9e15"

// splitWriter writes the variables for one split.
type splitWriter struct {
	*reader
	*split
	routes routes
	// name starts the names of the variables.
	name string
	// weightClaims and insertClaims are "[]" where the split has no such shape.
	weightClaims, insertClaims string
}

// carrySplit returns the edits for a split. Routes whose split is as the
// cluster has it cost one comparison, and those that differ in nothing but
// claimed weights take a short way. Only the rest are rebuilt.
func (r *reader) carrySplit(rs routes, s *split) []string {
	w := splitWriter{reader: r, split: s, routes: rs, weightClaims: "[]", insertClaims: "[]"}
	if s.inserts != nil {
		w.insertClaims = r.claims(s.inserts)
	}
	shape, claims := s.inserts, w.insertClaims
	if s.weights != nil {
		w.weightClaims = r.claims(s.weights)
		shape, claims = s.weights, w.weightClaims
	}
	w.name = shape.Name
	changed := w.define(w.name+" changed", `
size($claims) == 0 ? [] : $git.transformList(i, route,
  $partners[i] < 0 || $items != $liveItems,
  {'index': dyn(i), 'route': route, 'claims': dyn(
    $picking)}
).filter(change, size(change.claims) > 0)`, with{
		"claims": claims, "git": rs.git, "partners": rs.partners, "picking": rs.picking(shape, claims, "route"),
		"items": w.items("route"), "liveItems": w.items(rs.live + "[" + rs.partners + "[i]]"),
	})
	if s.weights == nil {
		return []string{w.rebuild(changed)}
	}
	edits, rest := w.copyAligned(changed)
	return []string{edits, w.rebuild(rest)}
}

func (w splitWriter) items(route string) string { return listAt(route, stepKeys(w.steps)) }

func (w splitWriter) step() claim.Step { return w.steps[len(w.steps)-1] }

func (w splitWriter) selector() selector {
	return selector{traits: w.step().Traits, depth: min(1, len(w.routes.steps))}
}

func (w splitWriter) weightKey() string { return w.weights.Path[len(w.weights.Path)-1].Key }

func (w splitWriter) weight(item string) string { return optional(item, keysOf(w.weightKey())) }

// copyAligned copies the weights of the routes that have the same items in the
// same order as their partners, and differ only in claimed weights. The result
// then has every weight of the live route.
func (w splitWriter) copyAligned(changed string) (edits, rest string) {
	var same []string
	for _, trait := range w.step().Traits {
		// Comparing all that lies above a list is stricter, and so just as safe.
		path := trait.Path
		if each := slices.Index(path, claim.Each); each >= 0 {
			path = path[:each]
		}
		same = append(same, optional("item", keysOf(path...))+" == "+optional("live[j]", keysOf(path...)))
	}
	names := with{
		"changed": changed, "partners": w.routes.partners, "max": maxExact,
		"items": w.items("change.route"), "liveItems": w.items(w.routes.live + "[" + w.routes.partners + "[change.index]]"),
		"same": strings.Join(same, " &&\n"), "weight": w.weight("item"), "liveWeight": w.weight("live[j]"),
		"picks": w.selector().picks("change.claims", "item"),
		"path":  pointer(w.routes.at("change.index"), append(stepKeys(w.steps), key{})) + " + string(j) + " + pointer("", keysOf(w.weightKey())),
	}
	names["aligned"] = w.define(w.name+" aligned", `
$changed.map(change, $partners[change.index] >= 0 && [$liveItems].all(live,
  size($items) == size(live) && $items.all(j, item,
    $same &&
    ($weight == $liveWeight || $liveWeight.orValue(0) < $max &&
      $picks))))`, names)
	edits = w.define(w.name+" edits", `
$changed.transformMapEntry(n, change, $aligned[n], [$liveItems].map(live,
  $items.transformMapEntry(j, item, $weight != $liveWeight,
    {$path: $liveWeight}))[0]
).transformList(path, weight, {'path': dyn(path), ?'value': weight})`, names)
	return edits, w.define(w.name+" unaligned", `$changed.transformList(n, change, !$aligned[n], change)`, names)
}

// summarize describes the changed routes, and then all the live ones:
//
//	kept, inserted   the items that are Git's, and those that are Rollouts'
//	ids              what identifies the kept items whose weights are claimed
//	share, rest      the sums of the claimed and of the other weights
func (w splitWriter) summarize(changed string) string {
	names := with{
		"changed": changed, "live": w.routes.live, "items": w.items("entry.route"), "id": w.selector().shown("item"),
		"weights": "[]", "inserts": "[]", "weighed": "false", "inserted": "false", "weight": "0.0",
	}
	if w.weights != nil {
		names["weights"] = w.routes.picking(w.weights, w.weightClaims, "entry.route")
		names["weighed"] = w.selector().picks("entry.weights", "item")
		names["weight"] = "double(" + w.weight("item") + ".orValue(0))"
	}
	if w.inserts != nil {
		names["inserts"] = w.routes.picking(w.inserts, w.insertClaims, "entry.route")
		names["inserted"] = w.selector().picks("entry.inserts", "item")
	}
	return w.define(w.name+" summaries", `
[$changed, $live.transformList(i, route, {'index': dyn(i), 'route': route})].map(entries, entries.map(entry, {
  'index': entry.index,
  'items': dyn($items),
  'weights': dyn(
    $weights),
  'inserts': dyn(
    $inserts)
}).map(entry, {
  'index': entry.index,
  'items': dyn(size(entry.weights) + size(entry.inserts) == 0 ? [] : entry.items.map(item, {
    'value': item,
    'id': dyn($id),
    'weight': dyn($weight),
    'weighed': dyn(
      $weighed),
    'inserted': dyn(
      $inserted)
  }))
}).map(entry, {
  'index': entry.index,
  'kept': dyn(entry.items.filter(item, !item.inserted)),
  'inserted': dyn(entry.items.filter(item, item.inserted)),
  'ids': dyn(entry.items.map(item, item.weighed && !item.inserted, item.id)),
  'share': dyn(entry.items.map(item, item.weighed || item.inserted, double(item.weight)).sum()),
  'rest': dyn(entry.items.map(item, !item.weighed && !item.inserted, double(item.weight)).sum())
}))`, names)
}

// rebuild replaces the split of each changed route by Git's items with the
// live weights, and the items that Rollouts inserted. A route whose key does
// not single out a live one takes from any that fits, by preference from the
// one in its position: a Rollout gives all its routes the same weights.
func (w splitWriter) rebuild(changed string) string {
	rs := w.routes
	names := with{
		"changed": changed, "summaries": w.summarize(changed), "partners": rs.partners,
		"once": once(rs.liveKeys, rs.gitKeys+"[git.index]"), "path": pointer(rs.at("git.index"), stepKeys(w.steps)),
		"kept": "git.kept.map(item, item.value)",
	}
	fits := []string{"size(git.kept) > 0", "size(live.kept) > 0"}
	if w.weights != nil {
		fits, names["kept"] = w.weightsFit(), w.reweighed()
	}
	if limit := w.step().MaxItems; limit > 0 {
		fits = append(fits, "size(git.kept) + size(live.inserted) <= "+strconv.Itoa(limit))
	}
	names["fits"] = strings.Join(fits, " &&\n")
	names["items"] = fill("$kept +\nlive.inserted.map(item, item.value)", names)
	if cmp.Or(w.inserts, w.weights).Change == claim.Prepend {
		names["items"] = fill("live.inserted.map(item, item.value) +\n$kept", names)
	}
	return w.define(w.name+" rebuilt", `
size($changed) == 0 ? [] : $summaries[0].map(git, [
  ($once
    ? [$summaries[1][$partners[git.index]]]
    : $summaries[1]
  ).filter(live,
    $fits)
].map(fitting, (
  fitting.filter(live, live.index == $partners[git.index]) + fitting.filter(live, live.rest == git.rest) + fitting
)[?0].optMap(live, {
  'path': dyn($path),
  'value': dyn(
    $items)
}).orValue({}))[0])`, names)
}

// weightsFit tests whether the weights of live can be carried over to git whole.
func (w splitWriter) weightsFit() []string {
	key := w.routes.gitKeys + "[git.index]"
	return []string{
		// Each claimed item has one counterpart, so a renamed Service never yields 80/0.
		"size(git.ids) > 0 && size(git.ids) == size(live.ids) && sets.equivalent(git.ids, live.ids)",
		"git.ids.all(n, id, git.ids.indexOf(id) == n)",
		// The total is then the live one or Git's, both of which the router accepts.
		"(git.rest == live.rest || git.share == live.share)",
		"git.rest + live.share < " + maxExact,
		// Rollouts would not look for an experiment's item in another route, and so never remove it.
		fill("(live.inserted.all(item, item.weighed) || live.index == git.index ||\n  $inGit &&\n  $inLive)", with{
			"inGit": once(w.routes.gitKeys, key), "inLive": once(w.routes.liveKeys, key),
		}),
	}
}

// reweighed returns the kept items of git with the weights of live, or with
// none where live has none.
func (w splitWriter) reweighed() string {
	return fill(`
git.kept.map(item, !item.weighed ? item.value : [
  $others,
  live.kept.filter(other, other.id == item.id)[0].value.transformMap(k, v, k == $weight, v)
].transformMapEntry(n, part, part))`, with{"others": without("item.value", w.weightKey()), "weight": quote(w.weightKey())})
}
