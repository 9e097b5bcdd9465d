// Package tree reads and edits decoded JSON values. An edit copies the nodes
// on its path and shares the rest, so inputs never change and comparing a
// value with its edited copy is cheap.
package tree

import "slices"

// Path leads to a node: a string is a map key, an int a list index.
type Path = []any

// Join returns path followed by more, in memory of its own.
func Join(path Path, more ...any) Path { return slices.Concat(path, more) }

// HasPrefix reports whether path is prefix or lies below it.
func HasPrefix(path, prefix Path) bool {
	return len(prefix) <= len(path) && slices.Equal(path[:len(prefix)], prefix)
}

// Get returns the node at path, and whether there is one.
func Get(node any, path ...any) (any, bool) {
	for _, segment := range path {
		switch segment := segment.(type) {
		case string:
			fields, _ := node.(map[string]any)
			child, ok := fields[segment]
			if !ok {
				return nil, false
			}
			node = child
		case int:
			items, _ := node.([]any)
			if segment < 0 || segment >= len(items) {
				return nil, false
			}
			node = items[segment]
		}
	}
	return node, true
}

// Has reports whether there is a node at path.
func Has(node any, path ...any) bool {
	_, ok := Get(node, path...)
	return ok
}

// Text returns the string at path, or "".
func Text(node any, path ...any) string {
	value, _ := Get(node, path...)
	text, _ := value.(string)
	return text
}

// List returns the list at path, or nil.
func List(node any, path ...any) []any {
	value, _ := Get(node, path...)
	items, _ := value.([]any)
	return items
}

// Edit sets the node at Path to Value, or removes it.
type Edit struct {
	Path   Path
	Value  any
	Remove bool
}

// Set returns node with value at path. It creates missing maps, but no list item.
func Set(node any, path Path, value any) any { return Apply(node, []Edit{{Path: path, Value: value}}) }

// Remove returns node without the given paths.
func Remove(node any, paths ...Path) any { return Apply(node, removals(paths)) }

func removals(paths []Path) []Edit {
	edits := make([]Edit, len(paths))
	for i, path := range paths {
		edits[i] = Edit{Path: path, Remove: true}
	}
	return edits
}

// Apply makes all edits in one pass, so indexes refer to node as it is given.
// An edit of a node wins over edits below it.
func Apply(node any, edits []Edit) any {
	result, _ := apply(node, edits, 0)
	return result
}

func apply(node any, edits []Edit, depth int) (result any, keep bool) {
	if len(edits) == 0 {
		return node, true
	}
	for _, edit := range slices.Backward(edits) {
		if len(edit.Path) == depth {
			return edit.Value, !edit.Remove
		}
	}
	if items, ok := node.([]any); ok {
		return applyToList(items, edits, depth), true
	}
	return applyToMap(node, edits, depth), true
}

func applyToList(items []any, edits []Edit, depth int) []any {
	edited := make([]any, 0, len(items))
	for i, below := range byIndex(edits, len(items), depth) {
		if item, keep := apply(items[i], below, depth+1); keep {
			edited = append(edited, item)
		}
	}
	return edited
}

// byIndex sorts edits by the item of a list that they pass through.
func byIndex(edits []Edit, items, depth int) [][]Edit {
	byIndex := make([][]Edit, items)
	for start, end := 0, 0; start < len(edits); start = end {
		// Edits of one item usually follow each other, and then need no copy.
		segment := edits[start].Path[depth]
		for end < len(edits) && edits[end].Path[depth] == segment {
			end++
		}
		switch i, ok := segment.(int); {
		case !ok || i < 0 || i >= items:
		case byIndex[i] == nil:
			byIndex[i] = edits[start:end:end]
		default:
			byIndex[i] = append(byIndex[i], edits[start:end]...)
		}
	}
	return byIndex
}

func applyToMap(node any, edits []Edit, depth int) any {
	fields, _ := node.(map[string]any)
	edited := Draft{Base: fields}
	for len(edits) > 0 {
		segment := edits[0].Path[depth]
		var same []Edit
		same, edits = partition(edits, depth, segment)
		key, isKey := segment.(string)
		child, exists := fields[key]
		if !isKey || !exists && !slices.ContainsFunc(same, func(e Edit) bool { return !e.Remove }) {
			continue
		}
		if child, keep := apply(child, same, depth+1); keep {
			edited.Set(key, child)
		} else {
			edited.Delete(key)
		}
	}
	if !edited.copied {
		return node
	}
	return edited.Base
}

// partition splits off the edits that pass through segment.
func partition(edits []Edit, depth int, segment any) (same, rest []Edit) {
	through := func(e Edit) bool { return e.Path[depth] == segment }
	end := 0
	for end < len(edits) && through(edits[end]) {
		end++
	}
	if !slices.ContainsFunc(edits[end:], through) {
		return edits[:end], edits[end:]
	}
	for _, edit := range edits {
		if through(edit) {
			same = append(same, edit)
		} else {
			rest = append(rest, edit)
		}
	}
	return same, rest
}
