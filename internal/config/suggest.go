package config

import (
	"fmt"
	"strings"
)

var separators = strings.NewReplacer("-", "", "_", "")

// suggest returns the end of a message about an unknown word: the known word
// that it differs from only in case, separators or a plural, else all of them.
func suggest[Word ~string](word string, known []Word) string {
	plain := func(word string) string { return strings.TrimSuffix(strings.ToLower(separators.Replace(word)), "s") }
	names := make([]string, len(known))
	for i, candidate := range known {
		if names[i] = string(candidate); plain(names[i]) == plain(word) {
			return fmt.Sprintf("; did you mean %q?", candidate)
		}
	}
	return "; use one of " + strings.Join(names, ", ")
}
