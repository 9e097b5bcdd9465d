package snippet

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

const indentStep = 2

// writer writes block YAML. The YAML library would hold a whole document as
// nodes and again as events, which for thousands of rules outweighs the input.
type writer struct {
	bytes.Buffer
	// json is what remains of the value being written.
	json []byte
}

func (w *writer) pad(indent int) {
	for range indent {
		w.WriteByte(' ')
	}
}

func (w *writer) dash(indent int) {
	w.pad(indent)
	w.WriteString("- ")
}

func (w *writer) key(name string, indent int) {
	w.pad(indent)
	if strings.Contains(name, "\n") {
		w.WriteString(strconv.Quote(name))
	} else {
		w.WriteString(spell(name, 0))
	}
	w.WriteByte(':')
}

// value writes the rest of a line, and the lines of a block at indent. With
// inline, as after a dash, the block starts on the current line. It goes
// through JSON, which keeps the names and the order of a struct's fields.
func (w *writer) value(value any, indent int, inline bool) (err error) {
	if w.json, err = json.Marshal(value); err == nil {
		w.nextValue(indent, inline)
	}
	return err
}

func (w *writer) nextValue(indent int, inline bool) {
	opening := w.json[0]
	if isBlock := (opening == '{' || opening == '[') && w.json[1] != '}' && w.json[1] != ']'; !isBlock {
		if !inline {
			w.WriteByte(' ')
		}
		w.WriteString(w.nextScalar(indent))
		w.WriteByte('\n')
		return
	}
	margin := 0
	if !inline {
		margin = indent
		w.WriteByte('\n')
	}
	for ; w.json[0] != '}' && w.json[0] != ']'; margin = indent {
		w.json = w.json[1:] // the bracket or comma
		if opening == '[' {
			w.dash(margin)
		} else {
			w.key(w.nextString(), margin)
			w.json = w.json[1:] // the colon
		}
		w.nextValue(indent+indentStep, opening == '[')
	}
	w.json = w.json[1:]
}

// nextScalar spells a string, a number, a keyword or an empty collection.
func (w *writer) nextScalar(indent int) string {
	end := len("{}")
	switch w.json[0] {
	case '"':
		return spell(w.nextString(), indent)
	case '{', '[':
	default:
		if end = bytes.IndexAny(w.json, ",]}"); end < 0 {
			end = len(w.json)
		}
	}
	scalar := string(w.json[:end])
	w.json = w.json[end:]
	return scalar
}

func (w *writer) nextString() (text string) {
	end, escaped := 1, false
	for ; w.json[end] != '"'; end++ {
		if w.json[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	if text = string(w.json[1:end]); escaped {
		_ = json.Unmarshal(w.json[:end+1], &text) // json.Marshal wrote it.
	}
	w.json = w.json[end+1:]
	return text
}
