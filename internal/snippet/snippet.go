// Package snippet prints a plan as YAML for a person to read and paste.
package snippet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/truce-gitops/truce/ignorediff/plan"
)

// commentWidth leaves room for the deepest indentation within 100 columns.
const commentWidth = 90

// YAML returns the plan's spec as the first document, under the header's
// paragraphs, and each patch as a further one.
func YAML(header []string, p plan.Plan) ([]byte, error) {
	spec := &yaml.Node{Kind: yaml.MappingNode}
	for _, setting := range p.Settings {
		value, err := settingNode(setting)
		if err != nil {
			return nil, err
		}
		parent := spec
		for _, key := range setting.Path[:len(setting.Path)-1] {
			parent = child(parent, key)
		}
		key := text(setting.Path[len(setting.Path)-1])
		key.HeadComment = comment(setting.Comment)
		parent.Content = append(parent.Content, key, value)
	}
	documents := []*yaml.Node{{Kind: yaml.MappingNode, Content: []*yaml.Node{text("spec"), spec}, HeadComment: comment(strings.Join(header, "\n"))}}
	for _, patch := range p.Patches {
		document, err := nodeOf(patch.Object().Object)
		if err != nil {
			return nil, err
		}
		document.HeadComment = comment("Add this to the object, or list it under patches.\n" + patch.Comment)
		documents = append(documents, document)
	}

	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, document := range documents {
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func settingNode(setting plan.Setting) (*yaml.Node, error) {
	if setting.Value != nil {
		return nodeOf(setting.Value)
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, item := range setting.Items {
		node, err := nodeOf(item.Value)
		if err != nil {
			return nil, err
		}
		node.HeadComment = comment(item.Comment)
		list.Content = append(list.Content, node)
	}
	return list, nil
}

// child returns the map under key, which it adds if need be.
func child(parent *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(parent.Content); i += 2 {
		if parent.Content[i].Value == key {
			return parent.Content[i+1]
		}
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	parent.Content = append(parent.Content, text(key), node)
	return node
}

// nodeOf goes through JSON, which keeps the names and the order of a struct's fields.
func nodeOf(value any) (*yaml.Node, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return decode(json.NewDecoder(bytes.NewReader(data)))
}

func decode(tokens *json.Decoder) (*yaml.Node, error) {
	token, err := tokens.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		return text(token), nil
	case json.Delim:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for tokens.More() {
			item, err := decode(tokens)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, item)
		}
		_, err := tokens.Token()
		return node, err
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token)}, nil
	}
}

// oldScalar is text that the encoder leaves bare but YAML 1.1, which
// Kubernetes reads, takes for a boolean or a number.
var oldScalar = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|[-+]?[0-9][0-9_:.]*)$`)

func text(value string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	if oldScalar.MatchString(value) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// comment wraps each line of text. Names in it are the user's, so whatever
// could end a comment becomes a space.
func comment(text string) string {
	var lines []string
	for paragraph := range strings.Lines(text) {
		line := "#"
		for word := range strings.FieldsFuncSeq(paragraph, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
			if len(line) > 1 && len(line)+len(word) >= commentWidth {
				lines, line = append(lines, line), "#"
			}
			line += " " + word
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
