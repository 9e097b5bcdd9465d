package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// scanner finds the text of nodes that are already parsed. The parser tells
// neither offsets nor where a node ends, but with the tree at hand it takes no
// grammar to walk the text beside it.
type scanner struct {
	text string
	// at is the end of the last token.
	at int
	// lost is the first node that the text did not match.
	lost *yaml.Node
}

func scan(text string, nodes []*yaml.Node) (roots []*span, lost *yaml.Node) {
	s := scanner{text: text}
	for _, node := range nodes {
		s.skipMarkers()
		roots = append(roots, s.node(node))
	}
	return roots, s.lost
}

// peek returns the offset of the next token.
func (s *scanner) peek() int {
	at := s.at
	for {
		at = skip(s.text, at, blanks+breaks+"\uFEFF")
		if !strings.HasPrefix(s.text[at:], "#") {
			return at
		}
		at = lineEnd(s.text, at)
	}
}

// take consumes token if it comes next.
func (s *scanner) take(token string) bool {
	at := s.peek()
	if !strings.HasPrefix(s.text[at:], token) {
		return false
	}
	s.at = at + len(token)
	return true
}

// takeWord consumes token if it comes next and a blank follows it.
func (s *scanner) takeWord(token string) bool {
	after := s.peek() + len(token)
	return (after >= len(s.text) || strings.ContainsRune(blanks+breaks, rune(s.text[after]))) && s.take(token)
}

func (s *scanner) expect(found bool, node *yaml.Node) {
	if !found && s.lost == nil {
		s.lost = node
	}
}

func (s *scanner) skipMarkers() {
	for {
		if s.take("%") {
			s.at = lineEnd(s.text, s.at)
		} else if !s.takeWord("---") && !s.takeWord("...") {
			return
		}
	}
}

func (s *scanner) node(node *yaml.Node) *span {
	empty := node.Kind == yaml.ScalarNode && node.Value == "" && node.Style&^yaml.TaggedStyle == 0
	sp := &span{Node: node, start: s.peek()}
	if !s.properties(node) && empty {
		sp.start = s.at
	}
	sp.body = s.peek()
	switch {
	case empty:
		sp.body = s.at
	case node.Kind == yaml.AliasNode:
		s.expect(s.take("*"+node.Value), node)
	case node.Kind == yaml.ScalarNode:
		s.scalar(node)
	default:
		s.collection(sp)
	}
	sp.end = s.at
	return sp
}

// properties consumes the anchor and the tag of node, in either order.
func (s *scanner) properties(node *yaml.Node) (found bool) {
	anchor := node.Anchor != "" && s.take("&"+node.Anchor)
	// The parser does not report the tag "!".
	tag := node.Style&yaml.TaggedStyle != 0 && s.take("!") || node.Kind == yaml.ScalarNode && node.Value != "" && s.takeWord("!")
	for tag && s.at < len(s.text) && !strings.ContainsRune(blanks+breaks, rune(s.text[s.at])) {
		s.at++
	}
	return anchor || node.Anchor != "" && s.take("&"+node.Anchor) || tag
}

func (s *scanner) collection(sp *span) {
	open, closing, width := "[", "]", 1
	if sp.Kind == yaml.MappingNode {
		open, closing, width = "{", "}", 2
	}
	// A single pair in a flow list needs no braces.
	bracketed := sp.isFlow() && s.take(open)
	for i := 0; i < len(sp.Content); i += width {
		floor, entry, indicator := s.at, s.peek(), 0
		var key *span
		if sp.Kind == yaml.MappingNode {
			s.takeWord("?")
			key = s.node(sp.Content[i])
			if s.take(":") {
				indicator = s.at
			}
		} else if !sp.isFlow() {
			s.expect(s.take("-"), sp.Content[i])
			indicator = s.at
		}
		child := s.node(sp.Content[i+width-1])
		child.parent, child.key, child.floor, child.entry, child.indicator = sp, key, floor, entry, indicator
		if bracketed && s.take(",") {
			child.comma = s.at - 1
		}
		sp.children = append(sp.children, child)
	}
	s.expect(!bracketed || s.take(closing), sp.Node)
}

func (s *scanner) scalar(node *yaml.Node) {
	switch {
	case node.Style&yaml.DoubleQuotedStyle != 0:
		s.expect(s.take(`"`) && s.closeQuote(`"`, `\`), node)
	case node.Style&yaml.SingleQuotedStyle != 0:
		s.expect(s.take("'") && s.closeQuote("'", "''"), node)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		s.expect(s.take("|") || s.take(">"), node)
		s.blockScalar(node)
	default:
		s.at = s.peek()
		s.words(node)
	}
}

// closeQuote consumes the rest of a quoted scalar. An escape starts two bytes
// that do not close it.
func (s *scanner) closeQuote(quote, escape string) bool {
	for at := s.at; at < len(s.text); at++ {
		if strings.HasPrefix(s.text[at:], escape) {
			at++
		} else if s.text[at] == quote[0] {
			s.at = at + 1
			return true
		}
	}
	return false
}

// words consumes an unquoted scalar, whose text and value differ only in white space.
func (s *scanner) words(node *yaml.Node) {
	const space = blanks + breaks + "\u0085"
	for word := range strings.FieldsFuncSeq(node.Value, func(r rune) bool { return strings.ContainsRune(space, r) }) {
		at := skip(s.text, s.at, space)
		if !strings.HasPrefix(s.text[at:], word) {
			s.expect(false, node)
			return
		}
		s.at = at + len(word)
	}
}

func (s *scanner) blockScalar(node *yaml.Node) {
	header := s.text[s.at:skip(s.text, s.at, "+-123456789")]
	s.at = lineEnd(s.text, s.at)
	s.words(node)
	s.at = lineEnd(s.text, s.at)
	// Blank lines at the end are part of the value where it keeps them.
	blankLines := strings.Count(node.Value[skipBack(node.Value, len(node.Value), blanks+breaks):], "\n")
	if !strings.Contains(header, "-") && strings.Trim(node.Value, blanks+breaks) != "" {
		blankLines--
	}
	for range blankLines {
		if next := nextLine(s.text, s.at); endsLine(s.text, next) {
			s.at = lineEnd(s.text, next)
		}
	}
}
