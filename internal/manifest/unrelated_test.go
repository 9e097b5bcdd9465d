package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/truce-gitops/truce/internal/manifest"
)

func TestOnlyWhatArgoCDPassesOverIsUnrelated(t *testing.T) {
	for _, test := range []struct {
		file, text string
		want       bool
	}{
		{"values.yaml", "replicas: 3\nworkload: {kind: Rollout}\n", true},
		{"text.yaml", "just text\n", true},
		{"template.yaml", "image: {{ .Values.image }}\n", true},
		{"capital.yaml", "apiVersion: v1\nKind: Service\nmetadata: {name: a}\n", true},

		{"kind.yaml", "---\n# a comment\n---\nkind: Service\n", false},
		{"glued.yaml", "# a commentapiVersion: v1\nkind: Service\nmetadata: {name: a}\n", false},
		{"second.yaml", "{apiVersion: v1, kind: List, items: []}\n---\njust text\n", false},
		{"first.yaml", "just text\n---\n{apiVersion: v1, kind: Service, metadata: {name: a}}\n", false},
		{"package.json", `{"name": "a"}`, false},
		{"broken.json", `{"name": `, false},
	} {
		_, fault := manifest.Parse(test.file, []byte(test.text), manifest.Options{Strict: true})
		require.Error(t, fault, test.file)
		assert.Equal(t, test.want, manifest.IsUnrelated(test.file, []byte(test.text), fault), test.file)
	}
}
