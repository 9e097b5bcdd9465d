package stamp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/ignorediff/internal/syntax"
	"github.com/truce-gitops/truce/internal/tree"
)

// Rule is an entry of jqPathExpressions for one kind, in argocd-cm.
type Rule struct {
	Group, Kind string
	Expression  string
}

// ArgoCDRules returns the rules that hide from Argo CD's diff whatever an
// object's stamp states, sorted by group and kind. They pick nothing in an
// object whose stamp is missing, Off, cut short or of another format.
//
// They only hide the diff. Without the guard, a sync still reverts the fields.
func ArgoCDRules(shapes []*claim.Shape) []Rule {
	byKind := map[schema.GroupKind][]*claim.Shape{}
	for _, shape := range shapes {
		for _, group := range shape.Kind.Groups {
			kind := schema.GroupKind{Group: group, Kind: shape.Kind.Name}
			byKind[kind] = append(byKind[kind], shape)
		}
	}
	var rules []Rule
	for _, kind := range slices.SortedFunc(maps.Keys(byKind), func(a, b schema.GroupKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	}) {
		rules = append(rules, Rule{kind.Group, kind.Kind, jqRule(byKind[kind])})
	}
	return rules
}

// jqLines splits a whole stamp into lines of words. Argo CD compiles every rule
// for every comparison, so each rule holds only the definitions that it uses.
var jqLines = fmt.Sprintf(`[.metadata | select(.labels[%q]? == %q) | .annotations[%q]? | strings
  | rtrimstr("\n") | split("\n") | select(.[0] == %q and .[-1] == %q) | .[] | split(%q)] as $lines |`,
	Label, On, Annotation, syntax.First, syntax.Last, syntax.Word)

// jqMatch defines conditions, which parses one word, and meets, which holds
// the result against what an item shows. A set shows as a nested array.
var jqMatch = fmt.Sprintf(`def conditions: [select(. != %q) | (split(%q) | .[0] //= "")[] | split(%[3]q)
  | {trait: (.[0] // "")} + (.[1:] | join(%[3]q) | if startswith(%[4]q) then {pattern: ("^" + (.[1:] | unescape) + "$")}
    else {values: (split(%[5]q) | map(select(. != "") | unescape) | unique)} end)];
def meets($item): all(. as $c | any($item[$c.trait][]?;
  if $c.pattern then any(.. | strings; test($c.pattern)) elif type == "array" then . == $c.values else IN($c.values[]) end));
def text: strings, (numbers | tostring);`,
	syntax.Any, syntax.And, syntax.Is, syntax.Pattern, syntax.Or)

func jqUnescape() string {
	pairs := make([]string, len(syntax.Escapes))
	for i, escape := range syntax.Escapes {
		pairs[i] = fmt.Sprintf("[%q, %q]", escape.Code, escape.Text)
	}
	return "def unescape: reduce (" + strings.Join(pairs, ", ") + ") as [$code, $text]\n  (.; split($code) | join($text));"
}

func jqRule(shapes []*claim.Shape) string {
	var parts, paths []string
	if slices.ContainsFunc(shapes, func(shape *claim.Shape) bool { return wordCount(shape) > 1 }) {
		parts = append(parts, jqUnescape())
	}
	if slices.ContainsFunc(shapes, (*claim.Shape).InList) {
		parts = append(parts, jqMatch)
	}
	for _, shape := range shapes {
		paths = append(paths, "("+jqShape(shape)+")")
	}
	return strings.Join(append(parts, jqLines, strings.Join(paths, ",\n")), "\n")
}

// jqShape returns the paths that the lines of one shape pick.
func jqShape(shape *claim.Shape) string {
	word := 1
	var parsed []string
	if isKeyed(shape) {
		parsed = append(parsed, "key: (.[1] | unescape)")
		word++
	}
	var lists []string
	for _, step := range shape.Path {
		if step.IsList() {
			lists = append(lists, fmt.Sprintf("(.[%d] | conditions)", word+len(lists)))
		}
	}
	if len(lists) > 0 {
		parsed = append(parsed, "lists: ["+strings.Join(lists, ", ")+"]")
	}
	stages := []string{fmt.Sprintf("[$lines[] | select(.[0] == %q and length == %d) | {%s}] as $claims",
		shape.Name, wordCount(shape), strings.Join(parsed, ", ")), "select($claims != [])"}

	path, list := "", 0
	for i, step := range shape.Path {
		key := strconv.Quote(step.Key)
		if step.Key == "" {
			key = "$claims[].key"
		}
		switch {
		case step.IsList():
			stages = append(stages, path+jqKey(path, step.Key, key)+"[]?",
				fmt.Sprintf("%s as $item", jqShown(step.Traits)),
				fmt.Sprintf("[$claims[] | select(.lists[%d] | meets($item))] as $claims", list),
				"select($claims != [])")
			path, list = "", list+1
		case i == len(shape.Path)-1 && emptiesParent(shape):
			// An empty map on one side and none on the other would be a difference.
			stages = append(stages, path, "objects", fmt.Sprintf("if keys - [%[1]s] == [] then . else .[%[1]s] end", key))
			path = ""
		default:
			path += jqKey(path, step.Key, key)
		}
	}
	if path != "" {
		stages = append(stages, path)
	}
	return strings.Join(stages, "\n  | ")
}

// emptiesParent reports whether the field may be all that its map holds.
func emptiesParent(shape *claim.Shape) bool {
	steps := shape.Path
	return len(steps) > 2 && steps[0].Key != "metadata" && !steps[len(steps)-2].IsList()
}

// jqKey spells one more step after path. The "?" keeps a value of the wrong
// type from voiding the whole rule.
func jqKey(path, key, quoted string) string {
	switch {
	case tree.IsIdentifier(key):
		return "." + key + "?"
	case path == "":
		return ".[" + quoted + "]?"
	default:
		return "[" + quoted + "]?"
	}
}

// jqShown returns the object that maps each trait to the values an item shows.
func jqShown(traits []claim.Trait) string {
	entries := make([]string, len(traits))
	for i, trait := range traits {
		path := ""
		for _, key := range trait.Path {
			if key == claim.Each {
				path += "[]?"
			} else {
				path += jqKey(path, key, strconv.Quote(key))
			}
		}
		values := "[" + path + " | text]"
		switch trait.Compare {
		case claim.FirstLabel:
			values = "[" + path + ` | text | split(".")[0] // ""]`
		case claim.FoldCase:
			values = "[" + path + " | text | ascii_downcase]"
		case claim.SameSet:
			values = "[" + values + " | unique]"
		}
		entries[i] = fmt.Sprintf("%q: %s", trait.Name, values)
	}
	return "{" + strings.Join(entries, ", ") + "}"
}
