package tree

import (
	"maps"
	"slices"
)

// Equal compares as JSON does: numbers by value, whatever their Go type.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case string:
		b, ok := b.(string)
		return ok && a == b
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && (Same(a, b) || maps.EqualFunc(a, b, Equal))
	case []any:
		b, ok := b.([]any)
		return ok && len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.EqualFunc(a, b, Equal))
	}
	if x, ok := Number(a); ok {
		y, ok := Number(b)
		return ok && x == y
	}
	return a == b
}

// EqualWithout reports whether a and b are equal but for what lies at paths,
// all of which end in a key. It copies nothing.
func EqualWithout(a, b any, paths ...Path) bool { return equalWithout(a, b, removals(paths), 0) }

func equalWithout(a, b any, skipped []Edit, depth int) bool {
	if len(skipped) == 0 {
		return Equal(a, b)
	}
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		if !ok || len(a) != len(b) {
			return false
		}
		for i, below := range byIndex(skipped, len(a), depth) {
			if !equalWithout(a[i], b[i], below, depth+1) {
				return false
			}
		}
		return true
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && (Same(a, b) || equalFieldsWithout(a, b, skipped, depth))
	}
	return Equal(a, b)
}

func equalFieldsWithout(a, b map[string]any, skipped []Edit, depth int) bool {
	var passed []string
	size := len(b)
	for len(skipped) > 0 {
		segment := skipped[0].Path[depth]
		var below []Edit
		below, skipped = partition(skipped, depth, segment)
		key, isKey := segment.(string)
		if !isKey {
			continue
		}
		x, inA := a[key]
		y, inB := b[key]
		ends := slices.ContainsFunc(below, func(e Edit) bool { return len(e.Path) == depth+1 })
		if !ends && (inA != inB || !equalWithout(x, y, below, depth+1)) {
			return false
		}
		if passed = append(passed, key); inB {
			size--
		}
	}
	for key, x := range a {
		if slices.Contains(passed, key) {
			continue
		}
		if y, inB := b[key]; !inB || !Equal(x, y) {
			return false
		}
		size--
	}
	return size == 0
}

// Number returns the value of a node that is a number.
func Number(node any) (float64, bool) {
	switch n := node.(type) {
	case int:
		return float64(n), true
	case int64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}

// Missing returns the topmost paths of whole that part lacks, in a fixed order.
// Empty maps and lists do not count, and a list that lost items counts whole.
func Missing(whole, part any) []Path { return missing(whole, part, nil) }

func missing(whole, part any, at Path) (paths []Path) {
	if Equal(whole, part) || isEmpty(whole) {
		return nil
	}
	switch whole := whole.(type) {
	case map[string]any:
		if part, ok := part.(map[string]any); ok {
			for _, key := range slices.Sorted(maps.Keys(whole)) {
				paths = append(paths, missing(whole[key], part[key], Join(at, key))...)
			}
			return paths
		}
	case []any:
		if part, ok := part.([]any); ok && len(part) == len(whole) {
			for i := range whole {
				paths = append(paths, missing(whole[i], part[i], Join(at, i))...)
			}
			return paths
		}
	}
	return []Path{at}
}

func isEmpty(node any) bool {
	switch node := node.(type) {
	case map[string]any:
		return len(node) == 0
	case []any:
		return len(node) == 0
	}
	return node == nil
}
