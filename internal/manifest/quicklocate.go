package manifest

import "strings"

// locateQuickly is Locate for a text that the quick parser has read. It returns
// how many lines precede the deepest step of path that the text has, unless
// the path enters a flow collection that starts a line.
func locateQuickly(text string, path []any) (lines int, ok bool) {
	p := newQuickParser(text)
	p.skimming = true
	found := p.at
	for _, step := range path {
		if (p.peek(0) == '{' || p.peek(0) == '[') && found < p.lineStart {
			return 0, false
		}
		child, ok := p.child(step)
		if !ok {
			break
		}
		found, p = child.at, child
		if !p.descend(step) {
			break
		}
		if _, isItem := step.(int); isItem {
			found = p.at
		}
	}
	return strings.Count(text[:found], "\n"), true
}

// child returns a parser that stands after the key or dash of an entry in the
// block at the next token.
func (p quickParser) child(step any) (child quickParser, found bool) {
	indent, inSequence := p.indent, p.atDash()
	for index := 0; p.indent == indent && p.atDash() == inSequence; index++ {
		var label any = index
		if inSequence {
			p.at++
		} else if key, ok := p.key(false); ok {
			label = key
		} else {
			break
		}
		if label == step {
			child, found = p, true // A later key of that name wins.
		}
		if inSequence {
			p.item(indent)
		} else {
			p.fieldValue(indent)
		}
	}
	return child, found
}

// descend moves from an entry's key or dash to the block that is its value, if it has one.
func (p *quickParser) descend(step any) bool {
	indent := p.indent
	_, isItem := step.(int)
	switch {
	case p.atLineEnd():
		p.endLine()
		return p.indent > indent || !isItem && p.indent == indent && p.atDash()
	case isItem:
		p.indent = p.at - p.lineStart
	}
	return isItem
}
