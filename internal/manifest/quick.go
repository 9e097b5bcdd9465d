package manifest

import (
	"strings"
	"unicode/utf8"
)

// quickParser reads the plain block YAML in which nearly all manifests are
// written, about ten times as fast as the YAML library. It never decides that
// input is wrong: at anything else (anchors, tags, tabs, values that wrap)
// it gives up, and the library reads the document. FuzzQuick holds the two equal.
type quickParser struct {
	text string
	// at is the offset of the next token. lineStart is that of its line, and
	// indent its column, or -1 at the end of the text.
	at, lineStart, indent int
	depth                 int
	// skimming checks the syntax without building values.
	skimming bool
	gaveUp   bool
}

// parseQuickly returns a document that is a mapping, or nil for an empty one,
// and the offset at which it starts.
func parseQuickly(text string) (fields map[string]any, start int, ok bool) {
	if !isPlainText(text) {
		return nil, 0, false
	}
	p := newQuickParser(text)
	if start = p.at; p.indent >= 0 {
		key, isMapping := p.key(false)
		if !isMapping {
			return nil, 0, false
		}
		fields, _ = p.mapping(key).(map[string]any)
	}
	return fields, start, !p.gaveUp && p.indent < 0
}

// newQuickParser returns a parser at the first token of a document.
func newQuickParser(text string) quickParser {
	p := quickParser{text: text}
	if strings.HasPrefix(text, "---") && isMarker(text) {
		p.at = len("---")
		p.endLine()
	} else {
		p.findToken()
	}
	return p
}

// isPlainText reports whether text has only printable characters and line feeds.
func isPlainText(text string) bool {
	for i := 0; i < len(text); i++ {
		if c := text[i]; c-' ' < 0x7F-' ' || c == '\n' {
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if r < 0xA0 || r == '\u2028' || r == '\u2029' || r == '\uFEFF' || r == '\uFFFE' || r == '\uFFFF' {
			return false
		}
		i += size - 1
	}
	return true
}

// giveUp moves to the end of the text, which ends every loop.
func (p *quickParser) giveUp() {
	p.gaveUp, p.at, p.indent = true, len(p.text), -1
}

// peek returns the byte at an offset from the next token; the text ends in line feeds.
func (p *quickParser) peek(offset int) byte {
	if p.at+offset < len(p.text) {
		return p.text[p.at+offset]
	}
	return '\n'
}

func (p *quickParser) skipSpaces() {
	for p.at < len(p.text) && p.text[p.at] == ' ' {
		p.at++
	}
}

func (p *quickParser) skipLine() {
	if end := strings.IndexByte(p.text[p.at:], '\n'); end >= 0 {
		p.at += end + 1
	} else {
		p.at = len(p.text)
	}
}

// findToken moves from the start of a line past blank lines and comments.
func (p *quickParser) findToken() {
	for p.at < len(p.text) {
		p.lineStart = p.at
		p.skipSpaces()
		if c := p.peek(0); c != '\n' && c != '#' {
			if p.indent = p.at - p.lineStart; p.indent == 0 && isMarker(p.text[p.at:]) {
				p.giveUp()
			}
			return
		}
		p.skipLine()
	}
	p.indent = -1
}

// atLineEnd skips spaces, and reports whether at most a comment follows.
func (p *quickParser) atLineEnd() bool {
	p.skipSpaces()
	return p.peek(0) == '\n' || p.peek(0) == '#' && p.text[p.at-1] == ' '
}

func (p *quickParser) endLine() {
	if !p.atLineEnd() {
		p.giveUp()
	}
	p.skipLine()
	p.findToken()
}

func (p *quickParser) atDash() bool {
	return p.peek(0) == '-' && isBlank(p.peek(1))
}

func isBlank(c byte) bool { return c == ' ' || c == '\n' }

// enter counts a level of nesting until leave. Near the limit the library decides.
func (p *quickParser) enter() {
	if p.depth++; p.depth > MaxDepth/2 {
		p.giveUp()
	}
}

func (p *quickParser) leave() { p.depth-- }

// block reads the value that starts at the next token, within a block at parent.
func (p *quickParser) block(parent int) any {
	if p.atDash() {
		return p.sequence()
	}
	start := p.at
	if key, ok := p.key(false); ok {
		return p.mapping(key)
	} else if !p.gaveUp {
		p.at = start
	}
	return p.inline(parent)
}

// mapping reads a block mapping whose first key has been read.
func (p *quickParser) mapping(key string) any {
	indent := p.indent
	p.enter()
	var fields map[string]any
	if !p.skimming {
		fields = map[string]any{}
	}
	for ok := true; !p.gaveUp; key, ok = p.key(false) {
		if !ok {
			p.giveUp()
		}
		if value := p.fieldValue(indent); !p.skimming {
			fields[key] = value
		}
		if p.indent != indent {
			break
		}
	}
	p.closeBlock(indent)
	return fields
}

func (p *quickParser) fieldValue(indent int) any {
	if !p.atLineEnd() {
		return p.inline(indent)
	}
	p.endLine()
	if p.indent > indent || p.indent == indent && p.atDash() {
		return p.block(indent)
	}
	return nil
}

func (p *quickParser) sequence() any {
	indent := p.indent
	p.enter()
	var items []any
	for p.indent == indent && p.atDash() {
		p.at++
		if item := p.item(indent); !p.skimming {
			items = append(items, item)
		}
	}
	p.closeBlock(indent)
	return items
}

// item reads what follows a dash.
func (p *quickParser) item(indent int) any {
	if p.atLineEnd() {
		p.endLine()
	} else {
		p.indent = p.at - p.lineStart
	}
	if p.indent > indent {
		return p.block(indent)
	}
	return nil
}

// closeBlock gives up at a line that is indented further than the block
// before it: it continues a scalar, or is an error.
func (p *quickParser) closeBlock(indent int) {
	if p.leave(); p.indent > indent {
		p.giveUp()
	}
}

// inline reads a scalar or flow collection, and the rest of its line.
func (p *quickParser) inline(parent int) any {
	if p.peek(0) == '|' || p.peek(0) == '>' {
		return p.blockScalar(parent)
	}
	value := p.flowValue(false)
	p.endLine()
	return value
}
