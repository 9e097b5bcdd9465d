package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// ParseNodes returns the root node of each document in data that is not
// empty. It decodes the text and applies the limits, so it is safe to expand
// the aliases of the result. Lines count from the top of the file.
func ParseNodes(file string, data []byte) ([]*yaml.Node, error) {
	text, err := DecodeText(file, data)
	if err != nil {
		return nil, err
	}
	var roots []*yaml.Node
	for _, doc := range split(file, text) {
		nodes, err := doc.nodes()
		if err != nil {
			return nil, err
		}
		roots = append(roots, nodes...)
	}
	return roots, nil
}

// ParseValues is ParseNodes followed by Value for each document.
func ParseValues(file string, data []byte) ([]any, error) {
	roots, err := ParseNodes(file, data)
	if err != nil {
		return nil, err
	}
	values := make([]any, len(roots))
	for i, root := range roots {
		if values[i], err = Value(file, root); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (d document) nodes() ([]*yaml.Node, error) {
	parse := yamlNodes
	if isJSON(d.text) {
		parse = jsonNodes
	}
	roots, err := parse(d)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		if err := (&limiter{file: d.start.File}).check(root, 0, nil); err != nil {
			return nil, err
		}
	}
	return roots, nil
}

func yamlNodes(doc document) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(doc.text))
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, syntaxError(doc, err)
		}
		if root := node.Content[0]; root.ShortTag() != "!!null" {
			shiftLines(root, doc.start.Line-1)
			roots = append(roots, root)
		}
	}
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, child := range node.Content {
		shiftLines(child, by)
	}
}

var (
	errTooDeep    = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
	errAliasLimit = fmt.Errorf("aliases expand to more than the limit of %d values", MaxAliasNodes)
)

// limiter walks a document as if its aliases were expanded.
type limiter struct {
	file    string
	aliased int
}

// check visits node, which was reached through alias unless that is nil.
func (l *limiter) check(node *yaml.Node, depth int, alias *yaml.Node) error {
	line := node.Line
	if alias != nil {
		line = alias.Line
		// A long scalar counts once for each 256 bytes that a copy would take.
		l.aliased += 1 + len(node.Value)/256
	}
	switch {
	case depth > MaxDepth:
		return &Error{Position{l.file, line}, errTooDeep}
	case l.aliased > MaxAliasNodes:
		return &Error{Position{l.file, line}, errAliasLimit}
	case node == alias:
		return Errorf(Position{l.file, line}, "an alias refers to the value that holds it")
	case node.Kind == yaml.AliasNode:
		if alias == nil {
			alias = node
		}
		return l.check(node.Alias, depth, alias)
	}
	for _, child := range node.Content {
		if err := l.check(child, depth+1, alias); err != nil {
			return err
		}
	}
	return nil
}
