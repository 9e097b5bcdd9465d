package manifest

import (
	"encoding/base64"
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Value returns a node from ParseNodes as Kubernetes would read it: maps with
// string keys, slices, strings, int64, float64, bool and nil. Every alias
// becomes a copy. Errors name file.
func Value(file string, node *yaml.Node) (any, error) {
	switch node.Kind {
	case yaml.AliasNode:
		return Value(file, node.Alias)
	case yaml.MappingNode:
		fields := make(map[string]any, len(node.Content)/2)
		return fields, addFields(file, node, fields)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = Value(file, child); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	scalar, err := scalarValue(file, node)
	if err != nil {
		return nil, err
	}
	value, ok := throughJSON(scalar)
	if !ok {
		return nil, Errorf(Position{file, node.Line}, "infinity and NaN cannot be sent to Kubernetes: quote the value")
	}
	return value, nil
}

// addFields applies entries from the top down, as Kubernetes does: a repeated
// key wins over the first, and a merge key over the keys above it.
func addFields(file string, mapping *yaml.Node, fields map[string]any) error {
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if isMergeKey(key) {
			if err := addMerged(file, value, fields); err != nil {
				return err
			}
			continue
		}
		name, err := keyOf(file, key)
		if err != nil {
			return err
		}
		if fields[name], err = Value(file, value); err != nil {
			return err
		}
	}
	return nil
}

func addMerged(file string, value *yaml.Node, fields map[string]any) error {
	for _, merged := range slices.Backward(mergedNodes(value)) {
		if dealias(merged).Kind != yaml.MappingNode {
			return Errorf(Position{file, merged.Line}, `the merge key "<<" needs a mapping or a list of mappings`)
		}
		if err := addFields(file, dealias(merged), fields); err != nil {
			return err
		}
	}
	return nil
}

func isMergeKey(key *yaml.Node) bool {
	return key.Kind == yaml.ScalarNode && key.Value == "<<" && key.ShortTag() == "!!merge"
}

// mergedNodes returns what a merge key brings in, the strongest first.
func mergedNodes(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

func dealias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

var errOddKey = errors.New("a key must be a string, a number or a boolean")

func keyOf(file string, key *yaml.Node) (string, error) {
	if dealias(key).Kind == yaml.ScalarNode {
		scalar, err := scalarValue(file, dealias(key))
		if err != nil {
			return "", err
		}
		if name, ok := keyText(scalar); ok {
			return name, nil
		}
	}
	return "", &Error{Position{file, key.Line}, errOddKey}
}

func scalarValue(file string, node *yaml.Node) (any, error) {
	switch {
	case node.Style == 0:
		return resolve(node.Value), nil
	case node.Style&yaml.TaggedStyle == 0:
		return node.Value, nil
	}
	value, fits := resolve(node.Value), false
	switch node.Tag {
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(node.Value)
		// The runes stand in for bytes that are not UTF-8, as in JSON.
		value, fits = string([]rune(string(data))), err == nil
	case "!!null":
		fits = value == nil
	case "!!bool":
		_, fits = value.(bool)
	case "!!int":
		_, fits = value.(int64)
	case "!!float":
		if integer, ok := value.(int64); ok {
			value = float64(integer)
		}
		_, fits = value.(float64)
	default:
		return node.Value, nil
	}
	if !fits {
		return nil, Errorf(Position{file, node.Line}, "the value does not fit its tag %s", node.Tag)
	}
	return value, nil
}
