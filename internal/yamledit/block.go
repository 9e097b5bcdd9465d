package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

func (w writer) addToBlock(to *span, key, value *yaml.Node) []splice {
	last := to.children[len(to.children)-1]
	col := column(w.text, last.entry)
	if key == nil && last.start < last.end && sameLine(w.text, last.entry, last.start) {
		w.item = last.start - last.entry
	}
	entry := w.blockEntry(key, value, col)
	if w.fallback&endOfFile != 0 {
		return []splice{insert(last.entry, entry+"\n"+spaces(col))}
	}
	// Comments that are indented below the last entry belong to it.
	at := lineEnd(w.text, last.end)
	for next := skip(w.text, at, blanks+breaks); strings.HasPrefix(w.text[next:], "#") && column(w.text, next) > col; {
		at = lineEnd(w.text, next)
		next = skip(w.text, at, blanks+breaks)
	}
	return []splice{insert(at, "\n"+spaces(col)+entry)}
}

func (w writer) replaceInBlock(old *span, value *yaml.Node) []splice {
	if old.indicator == 0 {
		return nil // A key that is written with "?" and has no value.
	}
	if old.isFlow() && len(old.children) > 0 {
		return w.replaceInFlow(old, value)
	}
	gap, head, lines := w.blockValue(inStyleOf(old, value), old.key != nil, column(w.text, old.entry))
	from := replaceFrom(old)
	if old.key == nil && len(value.Content) > 0 {
		from = old.start // An anchor would go to the first key.
	}
	switch {
	case !sameLine(w.text, old.indicator, from):
		// Comments between the key and its old value stay.
		after := old.indicator
		if old.start < from && sameLine(w.text, after, old.start) {
			after = old.start + len("&"+old.Anchor)
		}
		return []splice{insert(after, gap+head), {previousEnd(w.text, from), lineEnd(w.text, old.end), lines}}
	case from > old.indicator && head != "" && (old.key != nil || lines == ""):
		gap = ""
	default:
		from = skipBack(w.text, from, blanks)
	}
	return []splice{{from, old.end, gap + head}, insert(lineEnd(w.text, old.end), lines)}
}

func (w writer) removeFromBlock(node *span) []splice {
	if w.fallback&endOfFile != 0 {
		return []splice{cut(lineStart(w.text, node.entry), nextLine(w.text, node.end))}
	}
	if startsLine(w.text, node.entry) {
		return []splice{cutLines(w.text, node.entry, node.end)}
	}
	// The entry shares its line with a dash, so what follows moves up.
	return []splice{cut(node.entry, skip(w.text, lineEnd(w.text, node.end), blanks+breaks))}
}

// blockEntry spells a key and its value, or with no key a list item, that
// starts in column col.
func (w writer) blockEntry(key, value *yaml.Node, col int) string {
	gap, head, lines := w.blockValue(value, key != nil, col)
	if key == nil {
		return "-" + gap + head + lines
	}
	return spell(key, inBlock) + ":" + gap + head + lines
}

// blockValue spells the value of an entry in column col: the blanks after the
// colon or dash, the rest of that line, and more lines with a break before each.
func (w writer) blockValue(value *yaml.Node, underKey bool, col int) (gap, head, lines string) {
	gap, inner := " ", col+w.indent
	if !underKey {
		gap, inner = spaces(w.item-1), col+w.item
	} else if value.Kind == yaml.SequenceNode {
		inner = col + w.dash
	}
	if len(value.Content) == 0 {
		if header, text, ok := literal(value, spaces(inner)); ok && w.fallback&quoted == 0 {
			return gap, header, text
		}
		return gap, spell(value, inBlock), ""
	}
	for key, child := range entries(value) {
		lines += "\n" + spaces(inner) + w.blockEntry(key, child, inner)
	}
	if underKey {
		return "", "", lines
	}
	lines = lines[1+inner:]
	return gap, lines[:lineEnd(lines, 0)], lines[lineEnd(lines, 0):]
}
