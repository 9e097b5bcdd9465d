package tree

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	escapeToken   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")
	identifier    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
)

// Pointer spells path as a JSON pointer.
func Pointer(path Path) string {
	var pointer strings.Builder
	for _, segment := range path {
		pointer.WriteByte('/')
		switch segment := segment.(type) {
		case string:
			pointer.WriteString(escapeToken.Replace(segment))
		case int:
			pointer.WriteString(strconv.Itoa(segment))
		}
	}
	return pointer.String()
}

// Resolve follows a JSON pointer into node and reports whether it leads
// anywhere. As in the engines' JSON Patch library, a negative index counts
// from the end.
func Resolve(node any, pointer string) (Path, bool) {
	if !strings.HasPrefix(pointer, "/") {
		return nil, pointer == ""
	}
	path := make(Path, 0, strings.Count(pointer, "/"))
	for token := range strings.SplitSeq(pointer[1:], "/") {
		var segment any = unescapeToken.Replace(token)
		if items, ok := node.([]any); ok {
			index, err := strconv.Atoi(token)
			if err != nil {
				return nil, false
			}
			if index < 0 {
				index += len(items)
			}
			segment = index
		}
		child, ok := Get(node, segment)
		if !ok {
			return nil, false
		}
		node, path = child, append(path, segment)
	}
	return path, true
}

// IsIdentifier reports whether key can follow a dot without quotes.
func IsIdentifier(key string) bool { return identifier.MatchString(key) }

// Dotted spells path for people: spec.http[0].route or metadata.labels["a/b"].
func Dotted(path Path) string {
	var text strings.Builder
	for _, segment := range path {
		if key, ok := segment.(string); ok && IsIdentifier(key) {
			text.WriteString("." + key)
		} else {
			fmt.Fprintf(&text, "[%#v]", segment)
		}
	}
	return strings.TrimPrefix(text.String(), ".")
}
