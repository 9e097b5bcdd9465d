package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// jsonReader reads valid JSON into YAML nodes. The YAML parser refuses some of
// it: surrogate pairs, long keys, and several values in a row.
type jsonReader struct {
	*json.Decoder
	text []byte
	// counted is the offset up to which line has been advanced.
	counted, line int
}

func jsonNodes(doc document) ([]*yaml.Node, error) {
	r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(doc.text)), text: doc.text, line: doc.start.Line}
	r.UseNumber()
	var roots []*yaml.Node
	for r.More() {
		root, err := r.node()
		if err != nil {
			return nil, &Error{Position{doc.start.File, r.line}, err}
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (r *jsonReader) node() (*yaml.Node, error) {
	token, err := r.Token()
	if err != nil {
		return nil, err
	}
	end := int(r.InputOffset())
	r.line += bytes.Count(r.text[r.counted:end], []byte{'\n'})
	r.counted = end
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token := token.(type) {
	case json.Delim:
		return node, r.fill(node, token)
	case string:
		node.SetString(token)
		node.Style = yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, nil
}

func (r *jsonReader) fill(node *yaml.Node, opening json.Delim) error {
	node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
	if opening == '{' {
		node.Kind = yaml.MappingNode
	}
	for r.More() {
		child, err := r.node()
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	_, err := r.Token()
	return err
}
