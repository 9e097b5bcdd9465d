package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// fallback gives up some good looks, for text in which they would change a value.
type fallback uint8

const (
	none fallback = 0
	// quoted writes no block scalars, which swallow an indented comment after them.
	quoted fallback = 1 << iota
	// endOfFile spares a block scalar in a file with no final line break, whose
	// value would gain or lose one: a new key goes before the last, and a
	// removed entry leaves its line break.
	endOfFile
)

// writer turns edits of a piece into splices in the style of that piece.
type writer struct {
	text     string
	json     bool
	fallback fallback
	// indent is the depth of a mapping below its key, dash that of a list, and
	// item that of an item beyond its dash.
	indent, dash, item int
}

func (p *piece) writer(fallback fallback) writer {
	w := writer{text: p.text, json: p.isJSON(), fallback: fallback, indent: 2, item: 2}
	nested := func(kind yaml.Kind) *span {
		return p.roots[0].find(func(s *span) bool { return s.Kind == kind && s.key != nil && !s.isFlow() })
	}
	if mapping := nested(yaml.MappingNode); mapping != nil {
		w.indent = max(column(p.text, mapping.body)-column(p.text, mapping.entry), 1)
	}
	w.dash = w.indent
	if list := nested(yaml.SequenceNode); list != nil {
		w.dash = column(p.text, list.body) - column(p.text, list.entry)
		if first := list.children[0]; first.start < first.end && sameLine(p.text, first.entry, first.start) {
			w.item = first.start - first.entry
		}
	}
	return w
}

// add puts an entry at the end of a collection. The key is nil for a list.
func (w writer) add(to *span, key, value *yaml.Node) []splice {
	switch {
	case !to.isFlow():
		return w.addToBlock(to, key, value)
	case len(to.children) > 0 && w.bracketed(to):
		return w.addToFlow(to, key, value)
	case len(to.children) == 0 && strings.Contains(w.text[to.body:to.end], "#"):
		return []splice{insert(to.body+1, w.flowStyle(to).entry(key, value, ""))}
	}
	// Empty brackets show no style to follow, and a bare pair has no room.
	whole := expand(to.Node)
	if key != nil {
		whole.Content = append(whole.Content, key)
	}
	whole.Content = append(whole.Content, value)
	return w.replace(to, whole)
}

func (w writer) replace(old *span, value *yaml.Node) []splice {
	if old.inFlow() || old.parent == nil {
		return w.replaceInFlow(old, value)
	}
	return w.replaceInBlock(old, value)
}

func (w writer) remove(node *span) []splice {
	switch parent := node.parent; {
	case parent.isFlow() && w.bracketed(parent):
		return w.removeFromFlow(node)
	case len(parent.children) == 1:
		return w.replace(parent, &yaml.Node{Kind: parent.Kind})
	}
	return w.removeFromBlock(node)
}

// bracketed is false for a single pair in a flow list that has no braces.
func (w writer) bracketed(flow *span) bool {
	return strings.ContainsRune("[{", rune(w.text[flow.body]))
}

// replaceFrom returns where the text to replace starts: an anchor stays, but a
// tag would not fit the new value.
func replaceFrom(old *span) int {
	if old.Style&yaml.TaggedStyle != 0 || old.body == old.end {
		return old.start
	}
	return old.body
}
