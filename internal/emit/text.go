package emit

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

func appendString(text []byte, value string) []byte {
	if isPlain(value) {
		return append(text, value...)
	}
	// Each of Go's escapes means the same in YAML.
	return strconv.AppendQuote(text, strings.ToValidUTF8(value, "\uFFFD"))
}

// isPlain reports whether value needs no quotes. It errs towards quoting:
// numbers and dates, in all their spellings, never start with a letter.
func isPlain(value string) bool {
	if value == "" || !isLetter(value[0]) && value[0] != '/' {
		return false
	}
	for i := range len(value) {
		c, last := value[i], i == len(value)-1
		switch {
		case isLetter(c), '0' <= c && c <= '9', strings.IndexByte("-./_=@,+()", c) >= 0:
		case c == ' ' && !last, c == ':' && !last && value[i+1] != ' ':
		default:
			return false
		}
	}
	if len(value) > len("false") {
		return true
	}
	switch strings.ToLower(value) {
	case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
		return false
	}
	return true
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// fitsBlock reports whether value is lines of text that "|" or "|-" can hold.
func fitsBlock(value string) bool {
	if !strings.Contains(value, "\n") || value[0] <= ' ' || strings.HasSuffix(value, "\n\n") || strings.Contains(value+"\n", " \n") {
		return false
	}
	return !strings.ContainsFunc(value, func(r rune) bool {
		return r == utf8.RuneError || r != '\n' && !strconv.IsPrint(r)
	})
}

func (w *writer) block(value string, indent int) {
	value, endsLine := strings.CutSuffix(value, "\n")
	w.text = append(w.text, '|')
	if !endsLine {
		w.text = append(w.text, '-')
	}
	for line := range strings.SplitSeq(value, "\n") {
		w.text = append(w.text, '\n')
		if line != "" {
			w.pad(indent)
			w.text = append(w.text, line...)
		}
	}
}
