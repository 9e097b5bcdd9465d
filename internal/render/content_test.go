package render

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestContentIsWhatKustomizePrints(t *testing.T) {
	for _, value := range []string{
		"text", "yes", "'1'", "1", "010", "0x1F", "1_000", "1.0", "1.5", "true", "True", "null", "~", "", "{a: }", "[]", "{}", "[a, {b: 2}]",
		"2024-01-02", "!!binary aGk=", "!Ref a", "{1: a}", "{a: 1, a: 2}", "[&a {b: c}, {<<: *a}]", "99999999999999999999", ".inf",
		"|\n  a\n\n   b\n", "|2+\n   a\n\n", ">\n  a\n  b\n\n   c\n",
	} {
		object, err := kyaml.Parse("v: " + value)
		require.NoError(t, err)
		want, wantErr := printedContent(object)
		got, err := contentOf(object)
		assert.Equal(t, wantErr, err, value)
		assert.Equal(t, want, got, value)
	}
}
