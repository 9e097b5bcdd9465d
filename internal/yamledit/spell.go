package yamledit

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"

	"github.com/truce-gitops/truce/internal/manifest"
)

// context decides which strings can go without quotes.
type context uint8

const (
	inBlock context = iota
	inFlow
	inJSON
)

// toNode returns value as a tree in which strings are double-quoted and other
// scalars plain, and as Kubernetes reads that.
func toNode(value any) (node *yaml.Node, plain any, err error) {
	data, err := json.Marshal([]any{value})
	if err != nil {
		return nil, nil, err
	}
	roots, err := manifest.ParseNodes("value", data)
	if err != nil {
		return nil, nil, err
	}
	node = roots[0].Content[0]
	plain, err = manifest.Value("value", node)
	return node, plain, err
}

func stringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text}
}

// entries yields the keys and values of a mapping, or nil and each item of a list.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i < len(node.Content); i++ {
			var key *yaml.Node
			if node.Kind == yaml.MappingNode {
				key = node.Content[i]
				i++
			}
			if !yield(key, node.Content[i]) {
				return
			}
		}
	}
}

// inStyleOf returns value, already spelled if it is a string that takes the
// place of a quoted one.
func inStyleOf(old *span, value *yaml.Node) *yaml.Node {
	switch {
	case value.Style != yaml.DoubleQuotedStyle:
		return value
	case old.Style&yaml.SingleQuotedStyle != 0 && isPrintable(value.Value):
		return &yaml.Node{Kind: yaml.ScalarNode, Value: singleQuoted(value.Value)}
	case old.Style&yaml.DoubleQuotedStyle != 0:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: doubleQuoted(value.Value)}
	}
	return value
}

// spell returns a node with no children as one line.
func spell(node *yaml.Node, where context) string {
	text := node.Value
	switch {
	case node.Kind == yaml.MappingNode:
		return "{}"
	case node.Kind == yaml.SequenceNode:
		return "[]"
	case node.Kind == yaml.AliasNode:
		return "*" + text
	case node.Style == 0:
		return text
	case where == inJSON || !isPrintable(text):
		return doubleQuoted(text)
	case isPlain(text) && (where == inBlock || !strings.ContainsAny(text, ",[]{}?:")):
		return text
	case strings.ContainsAny(text, `"\`):
		return singleQuoted(text)
	}
	return doubleQuoted(text)
}

// isPlain reports whether text stays a string without quotes, in YAML 1.1 and 1.2.
func isPlain(text string) bool {
	encoded, err := yaml.Marshal(text)
	value, _ := manifest.Value("", &yaml.Node{Kind: yaml.ScalarNode, Value: text})
	return err == nil && string(encoded) == text+"\n" && value == text && text != "<<" && text != "="
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func singleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// doubleQuoted uses only the escapes that JSON and YAML have in common.
func doubleQuoted(text string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case r == '\n':
			quoted.WriteString(`\n`)
		case unicode.IsPrint(r) || utf16.RuneLen(r) == 2:
			quoted.WriteRune(r)
		default:
			fmt.Fprintf(&quoted, `\u%04x`, r)
		}
	}
	return quoted.String() + `"`
}

// literal spells a string of several lines as a block scalar, if it needs none
// of the rarer indicators.
func literal(node *yaml.Node, indent string) (header, lines string, ok bool) {
	text, endsInBreak := strings.CutSuffix(node.Value, "\n")
	if node.Style == 0 || !strings.Contains(node.Value, "\n") || text == "" || text != strings.TrimSpace(text) {
		return "", "", false
	}
	for line := range strings.SplitSeq(text, "\n") {
		if !isPrintable(line) || strings.HasSuffix(line, " ") {
			return "", "", false
		}
		lines += strings.TrimRight("\n"+indent+line, " ")
	}
	if endsInBreak {
		return "|", lines, true
	}
	return "|-", lines, true
}
