package manifest

import (
	"bytes"
	"encoding/json"
)

// document is a piece of a file that parses on its own.
type document struct {
	text []byte
	// start is the position of the first line of text.
	start Position
}

// split cuts text before each "---" line. YAML allows that marker nowhere
// else, not even inside a scalar, so the pieces can be parsed in parallel.
func split(file string, text []byte) []document {
	var documents []document
	start, line := 0, 1
	for at := 0; ; {
		next := bytes.Index(text[at:], []byte("\n---"))
		if next < 0 {
			return append(documents, document{text[start:], Position{file, line}})
		}
		at += next + 1
		if isMarker(text[at:]) && !endsInDirective(text[start:at]) {
			documents = append(documents, document{text[start:at], Position{file, line}})
			line += bytes.Count(text[start:at], []byte{'\n'})
			start = at
		}
	}
}

// isMarker reports whether text starts with "---" or "..." as a word of its own.
func isMarker[Text string | []byte](text Text) bool {
	if len(text) < 3 || string(text[:3]) != "---" && string(text[:3]) != "..." {
		return false
	}
	return len(text) == 3 || text[3] == ' ' || text[3] == '\t' || text[3] == '\r' || text[3] == '\n'
}

// endsInDirective reports whether the last line of text is one like "%YAML 1.1",
// which belongs to the document after it.
func endsInDirective(text []byte) bool {
	for len(text) > 0 {
		text = bytes.TrimRight(text, " \t\r\n")
		start := bytes.LastIndexByte(text, '\n') + 1
		if !bytes.HasPrefix(text[start:], []byte{'#'}) {
			return bytes.HasPrefix(text[start:], []byte{'%'})
		}
		text = text[:start]
	}
	return false
}

func startsAsJSON(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// isJSON reports whether text is one or more JSON values.
func isJSON(text []byte) bool {
	if !startsAsJSON(text) {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	for decoder.More() {
		if decoder.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
	return len(bytes.TrimSpace(text[decoder.InputOffset():])) == 0
}
