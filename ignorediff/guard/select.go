package guard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

// picker finds the claims on a shape that pick an item of a routeList.
type picker struct {
	selector
	// lines and claims hold the same claims, as words and parsed.
	lines, claims string
	// names holds for each claim the keys that it picks. It is set where an
	// item's key is its one trait, which makes the test for each item cheap.
	names string
}

func (rs *routes) picker(shape *claim.Shape) picker {
	p := picker{lines: rs.linesOf(shape)}
	if p.claims = rs.claims(shape, p.lines); len(rs.steps) == 0 {
		return p
	}
	p.traits = shape.Path[len(rs.steps)-1].Traits
	if key := rs.identifying(); len(p.traits) == 1 && len(key) == 1 && key[0].Name == p.traits[0].Name && isSingle(key[0]) {
		p.names = rs.define(shape.Name+" names", `
$lines.transformList(n, words, $plain
  : [$claims[n]].map(claim, ($git + $live).filter(key, [{$trait: [key]}].exists(shown,
    $meets)))[0])`, with{
			"lines": p.lines, "plain": plainValues("words[1]", key[0]), "claims": p.claims,
			"trait": quote(key[0].Name), "git": rs.git.keys, "live": rs.live.keys, "meets": p.meets(),
		})
	}
	return p
}

// isSingle reports whether an item shows one value for a trait, which a claim lists or does not.
func isSingle(trait claim.Trait) bool {
	return !slices.Contains(trait.Path, claim.Each) && trait.Compare != claim.SameSet
}

// any is false only when no claim picks any item.
func (p picker) any(s side) string {
	if p.names == "" {
		return "(size(" + p.lines + ") > 0)"
	}
	return p.names + ".exists(names, sets.intersects(" + s.keys + ", names))"
}

// indexes returns those of the claims that pick the item with an index.
func (p picker) indexes(s side, index string) string {
	switch {
	case len(p.traits) == 0:
		return p.lines + ".transformList(n, words, n)"
	case p.names != "":
		return p.names + ".transformList(n, names, " + s.keys + "[" + index + "] in names, n)"
	}
	return fill(`
[$shown].map(shown, $claims.transformList(n, claim,
  $meets, n))[0]`, with{"shown": p.shown(s.items + "[" + index + "]"), "claims": p.claims, "meets": p.meets()})
}

// picked tests whether any claim picks the item with the index i and the key key.
func (p picker) picked(s side) string {
	if p.names == "" {
		return "size(" + p.indexes(s, "i") + ") > 0"
	}
	return p.names + ".exists(names, key in names)"
}

// at returns the claims with some indexes.
func (p picker) at(indexes string) string { return indexes + ".map(n, " + p.claims + "[n])" }

// selector holds claims against the items of one of the lists on their path.
type selector struct {
	traits []claim.Trait
	// depth counts the lists before this one.
	depth int
}

// picks tests whether any of claims picks item.
func (s selector) picks(claims, item string) string {
	return fill(`
[$shown].exists(shown, $claims.exists(claim,
  $meets))`, with{"shown": s.shown(item), "claims": claims, "meets": s.meets()})
}

// meets tests the variable claim against the variable shown.
func (s selector) meets() string {
	var sets []string
	for _, trait := range s.traits {
		if trait.Compare == claim.SameSet {
			sets = append(sets, trait.Name)
		}
	}
	listed := "sets.intersects(shown[c.trait], c.values)"
	if len(sets) > 0 {
		listed = "c.trait in [" + strings.Join(quoteAll(sets), ", ") + "] ? sets.equivalent(shown[c.trait], c.values) : " + listed
	}
	return fill(`
claim[$depth].all(c, c.trait in shown && (has(c.pattern) ? shown[c.trait].exists(text, text.matches(c.pattern))
  : $listed))`, with{"depth": strconv.Itoa(s.depth), "listed": listed})
}

// shown returns the map from each trait to the texts that item shows for it.
func (s selector) shown(item string) string {
	entries := make([]string, len(s.traits))
	for i, trait := range s.traits {
		entries[i] = quote(trait.Name) + ": " + traitValues(trait, item, trait.Path, 0)
	}
	return "{" + strings.Join(entries, ",\n  ") + "}"
}

// traitValues is claim.Trait.Values for the rest of a trait's path, unsorted.
func traitValues(trait claim.Trait, from string, path []string, depth int) string {
	each := slices.Index(path, claim.Each)
	if each < 0 {
		return "[?" + optional(from, keysOf(path...)) + "].map(value, " + compared(trait, "string(value)") + ")"
	}
	item := "each" + strconv.Itoa(depth)
	return listAt(from, keysOf(path[:each]...)) + ".map(" + item + ", " + traitValues(trait, item, path[each+1:], depth+1) +
		`.join('\n')).join('\n').split('\n').filter(text, text != '')`
}

// singleValue is the text that item shows for a trait outside any list, or an empty one.
func singleValue(trait claim.Trait, item string) string {
	return compared(trait, "string("+optional(item, keysOf(trait.Path...))+".orValue(''))")
}

func compared(trait claim.Trait, text string) string {
	switch trait.Compare {
	case claim.FirstLabel:
		return text + ".split('.', 2)[0]"
	case claim.FoldCase:
		return text + ".lowerAscii()"
	default:
		return text
	}
}
