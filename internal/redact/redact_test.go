package redact_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/truce-gitops/truce/internal/redact"
)

func TestHide(t *testing.T) {
	secrets := redact.Secrets{}
	secrets.Add([]any{"admin", "first line\nsay \"hi\"", int64(4711), 12345678.0, "a", true})
	secrets.AddData(map[string]any{"items": []any{
		map[string]any{"kind": "Secret", "data": map[string]any{"key": "aHVudGVyMg=="}},
		map[string]any{"kind": "ConfigMap", "data": map[string]any{"key": "public"}},
	}})
	for message, want := range map[string]string{
		"admin,admin is no administrator":      "[redacted],[redacted] is no administrator",
		`got "first line\nsay \"hi\"\nadmin"`:  `got "[redacted]\n[redacted]\n[redacted]"`,
		"4711 1.2345678e+07 YWRtaW4=":          "[redacted] [redacted] [redacted]",
		"xhunter2x is a true public key":       "x[redacted]x is a true public key",
		"cannot unmarshal !!str `letmei...` x": "cannot unmarshal !!str [redacted] x",
	} {
		assert.Equal(t, want, secrets.Hide(message))
	}
}
