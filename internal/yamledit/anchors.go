package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/truce-gitops/truce/internal/manifest"
	"github.com/truce-gitops/truce/internal/tree"
)

// unshare makes room for an edit at path that no alias repeats, and changes no
// value. The first mapping on the way that is shared moves under a merge key,
// so that new keys can go beside it:
//
//	labels: &common        labels:
//	  app: shop              <<: &common
//	                           app: shop
//
// It reports whether anything on the way is shared.
func (p *piece) unshare(path tree.Path) bool {
	for depth := 1; depth < len(path); depth++ {
		node, rest := p.walk(path[:depth])
		if len(rest) > 0 {
			break
		}
		if p.aliased(node) {
			if node.Kind == yaml.MappingNode && node.parent != nil {
				p.try(p.writer(none).underMergeKey(node), p.values)
			}
			return true
		}
	}
	return false
}

func (w writer) underMergeKey(node *span) []splice {
	if node.isFlow() {
		return []splice{insert(node.start, "{<<: "), insert(node.end, "}")}
	}
	pad := spaces(column(w.text, node.body))
	splices := []splice{insert(node.start, "<<: ")}
	if !startsLine(w.text, node.start) {
		splices = []splice{{skipBack(w.text, node.start, blanks), node.start, "\n" + pad + "<<: "}}
	}
	for line := nextLine(w.text, node.start); line < node.end; line = nextLine(w.text, line) {
		if line < lineEnd(w.text, line) {
			splices = append(splices, insert(line, spaces(w.indent)))
		}
	}
	return splices
}

// graft writes a change that lies rest beyond the node at. What at only has
// through an alias or a merge key is written out, as little of it as will do.
func (w writer) graft(at *span, rest tree.Path, edit func(old *yaml.Node) *yaml.Node) []splice {
	changed := rewrite(expand(at.Node), rest, edit)
	if len(rest) == 0 {
		return w.replace(at, changed)
	}
	key, value := manifest.Child(changed, rest[0])
	switch {
	case at.Kind == yaml.MappingNode && value != nil:
		return w.add(at, key, value)
	case at.Kind == yaml.MappingNode:
		return nil // No key can hide one that is merged in.
	case at.Kind == yaml.AliasNode && changed.Kind == yaml.MappingNode && at.Alias.Kind == yaml.MappingNode && value != nil:
		merge := &yaml.Node{Kind: yaml.ScalarNode, Value: "<<"}
		changed.Content = []*yaml.Node{merge, at.Node, key, value}
	}
	return w.replace(at, changed)
}

// rewrite returns node with the result of edit at path. A nil result removes.
func rewrite(node *yaml.Node, path tree.Path, edit func(old *yaml.Node) *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		return edit(node)
	}
	label, child := manifest.Child(node, path[0])
	child = rewrite(child, path[1:], edit)
	if label == nil {
		if node == nil || node.Kind != yaml.MappingNode {
			node = &yaml.Node{Kind: yaml.MappingNode}
		}
		node.Content = append(node.Content, stringNode(path[0].(string)), child)
		return node
	}
	first := slices.Index(node.Content, label)
	last := first
	if node.Kind == yaml.MappingNode {
		last++
	}
	if node.Content[last] = child; child == nil {
		node.Content = slices.Delete(node.Content, first, last+1)
	}
	return node
}

// expand returns the value of node as toNode would, but in the node's own order.
func expand(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return expand(node.Alias)
	}
	expanded := &yaml.Node{Kind: node.Kind}
	switch node.Kind {
	case yaml.ScalarNode:
		value, _ := manifest.Value("", node) // It was read before.
		expanded, _, _ = toNode(value)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			expanded.Content = append(expanded.Content, expand(item))
		}
	case yaml.MappingNode:
		for _, key := range keysInOrder(node) {
			_, value := manifest.Child(node, key)
			expanded.Content = append(expanded.Content, stringNode(key), expand(value))
		}
	}
	return expanded
}

// keysInOrder returns the keys of mapping, merged ones too, as the file has them.
func keysInOrder(mapping *yaml.Node) []string {
	value, _ := manifest.Value("", mapping)
	labels := map[string]*yaml.Node{}
	var keys []string
	for key := range value.(map[string]any) {
		labels[key], _ = manifest.Child(mapping, key)
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b string) int {
		if order := slices.Compare([]int{labels[a].Line, labels[a].Column}, []int{labels[b].Line, labels[b].Column}); order != 0 {
			return order
		}
		return strings.Compare(a, b)
	})
	return keys
}
