package manifest

import "strings"

// maxKeyLength is below the 1024 characters within which YAML looks for a colon.
const maxKeyLength = 1000

// key reads a scalar and the colon after it.
func (p *quickParser) key(inFlow bool) (key string, ok bool) {
	start := p.at
	key, quoted, ok := p.scalar(inFlow)
	if !ok || p.peek(0) != ':' || !isBlank(p.peek(1)) || p.at-start > maxKeyLength {
		return "", false
	}
	p.at++
	if quoted || isText(key) {
		return key, true
	}
	if key, ok = keyText(resolve(key)); !ok || key == "<<" {
		p.giveUp()
	}
	return key, !p.gaveUp
}

// isText reports whether a plain scalar is a string by its looks alone.
func isText(plain string) bool {
	_, isKeyword := keyword(plain)
	return plain[0] >= 'A' && !isKeyword
}

// flowValue reads a scalar, or a flow collection that ends on its line.
func (p *quickParser) flowValue(inFlow bool) any {
	switch p.peek(0) {
	case '[':
		return p.flowSequence()
	case '{':
		return p.flowMapping()
	}
	text, quoted, ok := p.scalar(inFlow)
	switch {
	case !ok:
		p.giveUp()
		return nil
	case p.skimming && (quoted || !strings.Contains(text[:min(2, len(text))], ".")):
		return nil // Only .inf and .nan, with or without a sign, can be refused.
	case quoted:
		return text
	}
	value, ok := throughJSON(resolve(text))
	if !ok {
		p.giveUp()
	}
	return value
}

func (p *quickParser) flowSequence() any {
	items := []any{}
	p.flowEntries(']', func() { items = append(items, p.flowValue(true)) })
	return items
}

func (p *quickParser) flowMapping() any {
	fields := map[string]any{}
	p.flowEntries('}', func() {
		key, ok := p.key(true)
		if !ok {
			p.giveUp()
		}
		p.skipSpaces()
		fields[key] = p.flowValue(true)
	})
	return fields
}

func (p *quickParser) flowEntries(closing byte, entry func()) {
	p.at++
	p.enter()
	for p.skipSpaces(); !p.gaveUp && p.peek(0) != closing; p.skipSpaces() {
		entry()
		if p.skipSpaces(); p.peek(0) == ',' {
			p.at++
		} else if p.peek(0) != closing {
			p.giveUp()
		}
	}
	p.at = min(p.at+1, len(p.text))
	p.leave()
}

// scalar reads a plain or quoted scalar that ends on its line.
func (p *quickParser) scalar(inFlow bool) (text string, quoted, ok bool) {
	switch p.peek(0) {
	case '"', '\'':
		text, ok = p.quoted()
		return text, true, ok
	case '-':
		if isBlank(p.peek(1)) {
			return "", false, false
		}
	case ' ', '\n', '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '%', '@', '`':
		return "", false, false
	}
	return p.plain(inFlow), false, true
}

// mayEndPlain marks the bytes at which a plain scalar may end.
var mayEndPlain = [256]bool{'\n': true, ':': true, '#': true, ',': true, '?': true, '[': true, ']': true, '{': true, '}': true}

func (p *quickParser) plain(inFlow bool) string {
	text, start, end := p.text, p.at, p.at+1
	for ; end < len(text); end++ {
		if c := text[end]; mayEndPlain[c] {
			if c == '\n' || c == '#' && text[end-1] == ' ' || c == ':' && (end+1 == len(text) || isBlank(text[end+1])) ||
				inFlow && c != ':' && c != '#' {
				break
			}
		}
	}
	for text[end-1] == ' ' {
		end--
	}
	p.at = end
	return text[start:end]
}

var (
	singleQuoteEscapes = strings.NewReplacer(`''`, `'`)
	doubleQuoteEscapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t")
)

func (p *quickParser) quoted() (text string, ok bool) {
	quote := p.peek(0)
	var escapes *strings.Replacer
	for i := 1; ; i++ {
		switch c := p.peek(i); {
		case c == '\n':
			return "", false
		case quote == '\'' && c == quote && p.peek(i+1) == quote:
			escapes, i = singleQuoteEscapes, i+1
		case quote == '"' && c == '\\':
			if !strings.ContainsRune(`\"nt`, rune(p.peek(i+1))) {
				return "", false
			}
			escapes, i = doubleQuoteEscapes, i+1
		case c == quote:
			text, p.at = p.text[p.at+1:p.at+i], p.at+i+1
			if escapes != nil {
				text = escapes.Replace(text)
			}
			return text, true
		}
	}
}

// blockScalar reads a scalar that starts with "|" or ">", perhaps "-", and a
// line of text. Folded text must be a single paragraph.
func (p *quickParser) blockScalar(parent int) any {
	fold, strip := p.peek(0) == '>', p.peek(1) == '-'
	if p.at++; strip {
		p.at++
	}
	if !p.atLineEnd() {
		p.giveUp()
	}
	p.skipLine()
	rest := p.text[p.at:]
	indent := len(rest) - len(strings.TrimLeft(rest, " "))
	if indent <= parent || p.peek(indent) == '\n' {
		p.giveUp()
		return nil
	}
	var text strings.Builder
	for line := range strings.Lines(rest) {
		content := strings.TrimLeft(line[:min(indent, len(line))], " ")
		if content != "" && content != "\n" {
			break
		}
		if p.at += len(line); !p.skimming {
			text.WriteString(content)
			text.WriteString(line[min(indent, len(line)):])
		}
	}
	p.findToken()
	trimmed := strings.TrimRight(text.String(), "\n")
	endsLine := len(trimmed) < text.Len()
	if fold {
		if strings.Contains(trimmed, "\n\n") || strings.Contains(trimmed, "\n ") {
			p.giveUp()
		}
		trimmed = strings.ReplaceAll(trimmed, "\n", " ")
	}
	if endsLine && !strip {
		return trimmed + "\n"
	}
	return trimmed
}
