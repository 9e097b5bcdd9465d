// Package emit spells values for output: as YAML, as JSON, or for a terminal.
package emit

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// maxSimpleKey is safely below the 1024 characters that YAML allows a key without "?".
const maxSimpleKey = 1000

// YAML returns the objects as a stream of documents with sorted keys, which
// every YAML 1.1 and 1.2 parser reads back unchanged. It knows only decoded
// JSON, which makes it many times faster than a general encoder.
func YAML(objects []*unstructured.Unstructured) ([]byte, error) {
	var w writer
	for i, object := range objects {
		if i > 0 {
			w.text = append(w.text, "---\n"...)
		}
		w.mapping(object.Object, 0)
		if w.err != nil {
			return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), w.err)
		}
	}
	return w.text, nil
}

// writer's methods start where their value goes and end after a line break.
type writer struct {
	text []byte
	err  error
}

func (w *writer) mapping(fields map[string]any, indent int) {
	for i, key := range slices.Sorted(maps.Keys(fields)) {
		if i > 0 {
			w.pad(indent)
		}
		start := len(w.text)
		if w.text = appendString(w.text, key); len(w.text)-start > maxSimpleKey {
			w.text = slices.Insert(w.text, start, '?', ' ')
			w.newLine(indent)
		}
		w.text = append(w.text, ':')
		w.field(fields[key], indent)
	}
}

// field writes what follows the colon of a key at indent.
func (w *writer) field(value any, indent int) {
	if fields, _ := value.(map[string]any); len(fields) > 0 {
		w.newLine(indent + 2)
		w.mapping(fields, indent+2)
	} else if items, _ := value.([]any); len(items) > 0 {
		w.newLine(indent)
		w.sequence(items, indent)
	} else {
		w.text = append(w.text, ' ')
		w.leaf(value, indent+2)
	}
}

func (w *writer) sequence(items []any, indent int) {
	for i, item := range items {
		if i > 0 {
			w.pad(indent)
		}
		w.text = append(w.text, "- "...)
		if fields, _ := item.(map[string]any); len(fields) > 0 {
			w.mapping(fields, indent+2)
		} else if inner, _ := item.([]any); len(inner) > 0 {
			w.sequence(inner, indent+2)
		} else {
			w.leaf(item, indent+2)
		}
	}
}

func (w *writer) leaf(value any, indent int) {
	switch value := value.(type) {
	case string:
		if fitsBlock(value) {
			w.block(value, indent)
		} else {
			w.text = appendString(w.text, value)
		}
	case int64:
		w.text = strconv.AppendInt(w.text, value, 10)
	case bool:
		w.text = strconv.AppendBool(w.text, value)
	default:
		// Null, a float, an empty collection or a typed value: JSON is YAML too.
		text, err := json.Marshal(value)
		if err != nil {
			w.err = err
		}
		w.text = append(w.text, text...)
	}
	w.text = append(w.text, '\n')
}

func (w *writer) newLine(indent int) {
	w.text = append(w.text, '\n')
	w.pad(indent)
}

func (w *writer) pad(indent int) {
	for range indent {
		w.text = append(w.text, ' ')
	}
}
