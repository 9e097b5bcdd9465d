package guard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

// routes names the variables that pair the items of a routeList.
type routes struct {
	*routeList
	// git and live lack the items that Rollouts inserts.
	git, live string
	// gitKeys and liveKeys hold what identifies each item. Keys may repeat.
	gitKeys, liveKeys string
	// partners holds for each item of git the index of the live item with its
	// key, at the same position if there is one, or -1.
	partners string
}

// carryList returns the edits for a list, in the order in which they must be
// made: those within items count positions without the inserted items.
func (r *reader) carryList(list *routeList) []string {
	rs := routes{routeList: list, git: "[object]", live: "[oldObject]", gitKeys: "['']", liveKeys: "['']", partners: "[0]"}
	var first, last []string
	if len(list.steps) > 0 {
		keys := stepKeys(list.steps)
		rs.git, rs.live = listAt("object", keys), listAt("oldObject", keys)
		if list.inserts != nil {
			first, last = r.mirrorInserted(&rs)
		}
		if len(list.values)+len(list.splits) > 0 {
			r.pairUp(&rs)
		}
	}
	edits := first
	for _, shape := range list.values {
		edits = append(edits, r.carryItemValue(rs, shape))
	}
	for _, split := range list.splits {
		edits = append(edits, r.carrySplit(rs, split)...)
	}
	return append(edits, last...)
}

// mirrorInserted makes the inserted items exactly those of the live object, so
// that one which Rollouts has cleaned up stays away whatever the engine sends.
// It never empties or creates the list, nor overfills it.
func (r *reader) mirrorInserted(rs *routes) (removals, additions []string) {
	shape, step := rs.inserts, rs.steps[len(rs.steps)-1]
	claims := r.claims(shape)
	names := with{"git": rs.git, "live": rs.live, "claims": claims, "list": pointer("", stepKeys(rs.steps))}
	names["inserted"] = r.define(shape.Name+" indexes", `
[$git, $live].map(items, size($claims) == 0 ? [] : items.transformList(i, item,
  $picks, i))`, names.and(with{"picks": rs.selector(shape).picks(claims, "item")}))

	const others = `size($inserted[$side]) == 0 ? $items : $items.transformList(i, item, !(i in $inserted[$side]), item)`
	rs.git = r.define(step.Key+" in git", others, names.and(with{"side": "0", "items": rs.git}))
	rs.live = r.define(step.Key+" live", others, names.and(with{"side": "1", "items": rs.live}))

	names["others"], names["position"], names["full"] = rs.git, "'/-'", ""
	if shape.Change == claim.Prepend {
		names["position"] = "'/' + string(n)"
	}
	if step.MaxItems > 0 {
		names["full"] = fill(` || size($others) + size($inserted[1]) > `+strconv.Itoa(step.MaxItems), names)
	}
	removals = append(removals, r.define(shape.Name+" removals", `
size($others) == 0 ? [] : $inserted[0].transformList(n, i, {'path': dyn($list + '/' + string(i - n))})`, names))
	additions = append(additions, r.define(shape.Name+" additions", `
size($others) == 0$full ? []
  : $inserted[1].transformList(n, i, {'path': dyn($list + $position), 'value': $live[i]})`, names))
	return removals, additions
}

func (r *reader) pairUp(rs *routes) {
	name := rs.steps[len(rs.steps)-1].Key
	rs.gitKeys = r.define(name+" keys in git", `$items.map(item, $key)`, with{"items": rs.git, "key": rs.key("item")})
	rs.liveKeys = r.define(name+" keys live", `$items.map(item, $key)`, with{"items": rs.live, "key": rs.key("item")})
	rs.partners = r.define(name+" partners", `
$git.transformList(i, key, $live[?i] == optional.of(key) ? i : $live.indexOf(key))`, with{"git": rs.gitKeys, "live": rs.liveKeys})
}

// key identifies an item by the traits that lie outside what Rollouts writes.
func (l *routeList) key(item string) string {
	var written []string
	for _, shape := range l.values {
		written = append(written, shape.Path[len(l.steps)].Key)
	}
	for _, split := range l.splits {
		written = append(written, split.steps[0].Key)
	}
	var parts []string
	for _, trait := range l.steps[len(l.steps)-1].Traits {
		switch {
		case slices.Contains(written, trait.Path[0]):
		case slices.Contains(trait.Path, claim.Each):
			parts = append(parts, traitValues(trait, item, trait.Path, 0)+".join(',')")
		default:
			parts = append(parts, compared(trait, "string("+optional(item, keysOf(trait.Path...))+".orValue(''))"))
		}
	}
	if len(parts) == 0 {
		return "''"
	}
	return strings.Join(parts, " + ' ' +\n  ")
}

func (l *routeList) selector(shape *claim.Shape) selector {
	return selector{traits: shape.Path[len(l.steps)-1].Traits}
}

// picking returns those of the claims on shape that pick an item.
func (l *routeList) picking(shape *claim.Shape, claims, item string) string {
	if len(l.steps) == 0 {
		return claims
	}
	return l.selector(shape).picking(claims, item)
}

// at returns the JSON pointer of the item with an index.
func (l *routeList) at(index string) string {
	if len(l.steps) == 0 {
		return ""
	}
	return pointer("", append(stepKeys(l.steps), key{})) + " + string(" + index + ")"
}

// once tests whether keys hold key exactly once.
func once(keys, key string) string {
	return fill(`($key in $keys && $keys.indexOf($key) == $keys.lastIndexOf($key))`, with{"keys": keys, "key": key})
}

// carryItemValue returns the edits for a value within the items. Unlike a
// weight, such a value belongs to one item alone, so it takes a partner that
// is beyond doubt: the only one with the key, or one that is otherwise equal.
func (r *reader) carryItemValue(rs routes, shape *claim.Shape) string {
	claims, steps := r.claims(shape), shape.Path[len(rs.steps):]
	return r.define(shape.Name+" edits", `
size($claims) == 0 ? [] : $git.transformList(i, git, $partners[i] >= 0, [$live[$partners[i]]].map(live, !(
  ($onceInGit &&
    $onceLive ||
    $gitOthers == $liveOthers) &&
  [git, live].all(item,
    $picks)
) ? {}
  : $edit)[0])`, with{
		"claims": claims, "git": rs.git, "live": rs.live, "partners": rs.partners,
		"onceInGit": once(rs.gitKeys, rs.gitKeys+"[i]"), "onceLive": once(rs.liveKeys, rs.gitKeys+"[i]"),
		"gitOthers": without("git", steps[0].Key), "liveOthers": without("live", steps[0].Key),
		"picks": rs.selector(shape).picks(claims, "item"),
		"edit":  pair{"git", "live", rs.at("i")}.edit(shape, stepKeys(steps)),
	})
}
