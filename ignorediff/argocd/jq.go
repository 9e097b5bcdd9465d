package argocd

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/truce-gitops/truce/ignorediff/claim"
	"github.com/truce-gitops/truce/internal/tree"
)

// JQ returns the jq path expression for field. Every list is entered with
// "[]?", because one runtime error makes Argo CD skip the whole expression.
func JQ(field claim.Field) string {
	var stages []string
	var path string
	items := field.Items
	for _, step := range field.Shape.Path {
		path += jqKey(path, field.KeyOf(step))
		if !step.IsList() {
			continue
		}
		path += "[]?"
		if len(items[0]) > 0 {
			stages, path = append(stages, path, "select("+jqMatch(items[0])+")"), ""
		}
		items = items[1:]
	}
	if path != "" {
		stages = append(stages, path)
	}
	return strings.Join(stages, " | ")
}

// jqKey spells the step from path to one of its keys.
func jqKey(path, key string) string {
	switch {
	case key == claim.Each:
		return "[]?"
	case tree.IsIdentifier(key):
		return "." + key
	case path == "":
		return ".[" + jqString(key) + "]"
	default:
		return "[" + jqString(key) + "]"
	}
}

func jqMatch(match claim.Match) string {
	if len(match) == 1 {
		return jqCondition(match[0])
	}
	parts := make([]string, len(match))
	for i, condition := range match {
		parts[i] = "(" + jqCondition(condition) + ")"
	}
	return strings.Join(parts, " and ")
}

func jqCondition(c claim.Condition) string {
	var path string
	for _, key := range c.Trait.Path {
		path += jqKey(path, key)
	}
	values := make([]string, len(c.Values))
	for i, value := range c.Values {
		values[i] = jqString(value)
	}
	list := strings.Join(values, ", ")
	if c.Trait.Compare == claim.SameSet {
		return fmt.Sprintf("[%s | values | tostring] | unique == [%s]", path, list)
	}

	// "strings" drops a missing value, on which the string functions would fail.
	var test string
	switch c.Trait.Compare {
	case claim.FirstLabel:
		test = `strings | split(".")[0] | `
	case claim.FoldCase:
		test = "strings | ascii_downcase | "
	}
	switch {
	case c.Pattern != "":
		test += "strings | test(" + jqString(c.Pattern) + ")"
	case len(values) == 0:
		test += "false"
	case len(values) == 1:
		test += ". == " + list
	default:
		test += "IN(" + list + ")"
	}
	switch {
	case strings.Contains(path, "[]"):
		return fmt.Sprintf("any(%s; %s)", path, test)
	case strings.HasPrefix(test, ". == "):
		return path + test[1:]
	default:
		return path + " | " + test
	}
}

// jqString quotes text. JSON escapes the backslash, so nothing interpolates.
func jqString(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return strings.TrimSuffix(quoted.String(), "\n")
}
