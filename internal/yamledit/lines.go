package yamledit

import (
	"strings"
	"unicode/utf8"
)

const (
	blanks = " \t"
	breaks = "\r\n"
)

// lineStart returns the offset of the line that holds at.
func lineStart(text string, at int) int { return strings.LastIndexAny(text[:at], breaks) + 1 }

// lineEnd returns the offset of the line break at or after at.
func lineEnd(text string, at int) int {
	if n := strings.IndexAny(text[at:], breaks); n >= 0 {
		return at + n
	}
	return len(text)
}

// nextLine returns the offset of the line after the one that holds at.
func nextLine(text string, at int) int {
	end := lineEnd(text, at)
	if strings.HasPrefix(text[end:], "\r\n") {
		return end + 2
	}
	return min(end+1, len(text))
}

// previousEnd returns the offset of the line break before the line that holds at.
func previousEnd(text string, at int) int {
	start := lineStart(text, at)
	if strings.HasSuffix(text[:start], "\r\n") {
		return start - 2
	}
	return max(start-1, 0)
}

// skip returns the first offset from at that holds none of chars.
func skip(text string, at int, chars string) int {
	return len(text) - len(strings.TrimLeft(text[at:], chars))
}

// skipBack returns the start of the run of chars that ends at at.
func skipBack(text string, at int, chars string) int { return len(strings.TrimRight(text[:at], chars)) }

func column(text string, at int) int { return utf8.RuneCountInString(text[lineStart(text, at):at]) }

// indentation returns the blanks that start the line that holds at.
func indentation(text string, at int) string {
	start := lineStart(text, at)
	return text[start:skip(text, start, blanks)]
}

func startsLine(text string, at int) bool { return skipBack(text, at, blanks) == lineStart(text, at) }

// endsLine reports whether at most a comment follows at on its line.
func endsLine(text string, at int) bool {
	at = skip(text, at, blanks)
	return at == lineEnd(text, at) || text[at] == '#'
}

func sameLine(text string, from, to int) bool { return !strings.ContainsAny(text[from:to], breaks) }

// cutLines removes the lines that hold from and to, and all between. A file
// with no final line break stays so.
func cutLines(text string, from, to int) splice {
	if lineStart(text, from) == 0 {
		return cut(0, nextLine(text, to))
	}
	return cut(previousEnd(text, from), lineEnd(text, to))
}

func spaces(n int) string { return strings.Repeat(" ", n) }
