package manifest

import (
	"sync"

	"go.yaml.in/yaml/v3"
)

// source finds an object in the text that it was read from. Nodes take many
// times the memory of the text, so they are only built for whoever asks.
type source struct {
	roots func() []*yaml.Node
	// root and path lead to the object: path is empty except within a List.
	root int
	path []any
}

func newSource(text string, start Position) source {
	return source{roots: sync.OnceValue(func() []*yaml.Node {
		roots, _ := document{[]byte(text), start}.nodes() // It was parsed before.
		return roots
	})}
}

// Locate returns the position of a field, or else of its nearest parent that
// the file has. The path holds string keys and int indexes.
func (o Object) Locate(path ...any) Position {
	if o.source == nil || o.source.root >= len(o.source.roots()) {
		return o.Position
	}
	at, node := o.Position, o.source.roots()[o.source.root]
	for _, step := range o.source.path {
		_, node = Child(node, step)
	}
	for _, step := range path {
		var label *yaml.Node
		if label, node = Child(node, step); node == nil {
			break
		}
		at.Line = label.Line
	}
	return at
}

// Child returns the value under a string key or an int index of node, and the
// node that introduces it: the key, or the item itself. It follows aliases and
// merge keys, and returns nils if there is no such child or node is nil.
func Child(node *yaml.Node, step any) (label, value *yaml.Node) {
	if node == nil {
		return nil, nil
	}
	node = dealias(node)
	switch step := step.(type) {
	case int:
		if node.Kind == yaml.SequenceNode && 0 <= step && step < len(node.Content) {
			return node.Content[step], dealias(node.Content[step])
		}
	case string:
		if node.Kind == yaml.MappingNode {
			return field(node, step)
		}
	}
	return nil, nil
}

func field(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		key, value = mapping.Content[i], mapping.Content[i+1]
		if isMergeKey(key) {
			for _, merged := range mergedNodes(value) {
				if key, value := Child(merged, name); key != nil {
					return key, value
				}
			}
		} else if text, err := keyOf("", key); err == nil && text == name {
			return key, dealias(value)
		}
	}
	return nil, nil
}
