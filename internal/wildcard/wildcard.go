// Package wildcard matches text against a glob as Argo CD does.
package wildcard

import "github.com/gobwas/glob"

// Matches reports whether text fits pattern.
func Matches(pattern, text string) bool {
	if pattern == text || pattern == "*" || glob.QuoteMeta(pattern) == pattern {
		return pattern == text || pattern == "*"
	}
	compiled, err := glob.Compile(pattern)
	return err == nil && compiled.Match(text)
}
