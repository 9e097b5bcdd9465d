package guard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/internal/syntax"
)

// reader writes the variables that read a stamp. As in the jq rules, a line
// that it does not understand picks nothing.
type reader struct {
	*program
	lines, matches string
}

func newReader(options Options) *reader {
	r := &reader{program: &program{}}

	// Policies run in no set order, so this one cannot count on the seal.
	text := r.define("stamp", `
$trusted ? object.metadata.annotations[$annotation]
  : oldObject.metadata.?labels[?$label].orValue('') == $on ? oldObject.metadata.?annotations[?$annotation].orValue('')
  : ''`, stampPaths.and(with{"trusted": trusted(options)}))

	// Server-side apply keeps a label that has left Git while anyone else owns it too.
	left := r.define("stamp has left git", `
[object.metadata.?managedFields.orValue([]).filter(entry, entry.?manager.orValue('') == request.options.fieldManager)].exists(own,
  own.exists(entry, entry.operation == 'Apply') &&
  !own.exists(entry, entry.?fieldsV1[?'f:metadata'][?'f:labels'][?('f:' + $label)].hasValue()))`, stampPaths)

	r.lines = r.define("lines", `
!$left && $text.startsWith($first) && ($text.endsWith($last) || $text.endsWith($last + '\n'))
  ? $text.split('\n').map(line, line.split($word))
  : []`, with{"text": text, "left": left, "first": quote(syntax.First + "\n"), "last": quote("\n" + syntax.Last), "word": quote(syntax.Word)})
	return r
}

// stated tests for the line of a shape that takes no words.
func (r *reader) stated(shape *claim.Shape) string {
	return "[" + quote(shape.Name) + "] in " + r.lines
}

// keys returns the keys that the lines of a keyed shape name.
func (r *reader) keys(shape *claim.Shape) string {
	return r.define(shape.Name+" keys", `
$lines.map(words, words[0] == $name && size(words) == 2,
  $key)`, with{"lines": r.lines, "name": quote(shape.Name), "key": unescape("words[1]")})
}

// claims returns the lines of a shape whose path enters lists. Each is a list
// that holds the conditions for each of them.
func (r *reader) claims(shape *claim.Shape) string {
	if r.matches == "" {
		r.matches = r.define("matches", `
$lines.map(words, words.transformList(i, word, i > 0,
  word == $any ? [] : word.split($and).map(text, text.split($is, 2)).map(parts, parts[?1].orValue('').startsWith($pattern)
    ? {'trait': dyn(parts[0]), 'pattern': dyn('^' + [parts[1].substring(1)].map(text,
        $text)[0] + '$')}
    : {'trait': dyn(parts[0]), 'values': dyn(parts[?1].orValue('').split($or).map(text, text != '',
        $text))})))`, with{
			"lines": r.lines, "any": quote(syntax.Any), "and": quote(syntax.And), "is": quote(syntax.Is),
			"or": quote(syntax.Or), "pattern": quote(syntax.Pattern), "text": unescape("text"),
		})
	}
	return r.define(shape.Name+" claims", `$lines.transformList(i, words, words[0] == $name && size(words) == $size, $matches[i])`,
		with{"lines": r.lines, "matches": r.matches, "name": quote(shape.Name), "size": strconv.Itoa(1 + len(listSteps(shape)))})
}

func unescape(text string) string {
	plain := text
	for _, escape := range syntax.Escapes {
		plain += ".replace(" + quote(escape.Code) + ", " + quote(escape.Text) + ")"
	}
	return "!" + text + ".contains('%') ? " + text + " : " + plain
}

// selector holds claims against the items of one of the lists on their path.
type selector struct {
	traits []claim.Trait
	// depth counts the lists before this one.
	depth int
}

// picking returns those of claims that pick item.
func (s selector) picking(claims, item string) string {
	return fill(`
[$shown].map(shown, $claims.filter(claim,
  $meets))[0]`, with{"shown": s.shown(item), "claims": claims, "meets": s.meets()})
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
