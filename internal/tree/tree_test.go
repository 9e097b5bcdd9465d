package tree_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/truce-gitops/truce/internal/tree"
)

func decode(t *testing.T, text string) (value any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestApplyLeavesItsInputAlone(t *testing.T) {
	const before = `{"list": [{"a": 1}, {"a": 2}, {"a": 3}], "text": "x"}`
	input := decode(t, before)
	output := tree.Apply(input, []tree.Edit{
		{Path: tree.Path{"list", 0}, Remove: true},
		{Path: tree.Path{"list", 2, "a"}, Value: 4},
		{Path: tree.Path{"list", 7, "a"}, Value: "no such item"},
		{Path: tree.Path{"new", "key"}, Value: true},
		{Path: tree.Path{"absent", "key"}, Remove: true},
		{Path: tree.Path{"text", "key"}, Remove: true},
	})
	assert.True(t, tree.Equal(decode(t, `{"list": [{"a": 2}, {"a": 4}], "new": {"key": true}, "text": "x"}`), output), output)
	assert.Equal(t, decode(t, before), input)
}

func TestMissing(t *testing.T) {
	whole := decode(t, `{"a": {"b": 1, "c": 2, "empty": {}}, "short": [1, 2], "same": [{"x": 1, "y": 2}]}`)
	part := decode(t, `{"a": {"b": 1}, "short": [2], "same": [{"x": 1}]}`)
	assert.Equal(t, []tree.Path{{"a", "c"}, {"same", 0, "y"}, {"short"}}, tree.Missing(whole, part))
}

func TestPointers(t *testing.T) {
	node, path := decode(t, `{"a/b": {"~1": [{"0": true}]}}`), tree.Path{"a/b", "~1", 0, "0"}
	assert.Equal(t, "/a~1b/~01/0/0", tree.Pointer(path))
	assert.Equal(t, `["a/b"]["~1"][0]["0"]`, tree.Dotted(path))
	resolved, ok := tree.Resolve(node, tree.Pointer(path))
	assert.True(t, ok)
	assert.Equal(t, path, resolved)
	for _, pointer := range []string{"a~1b", "/a/b", "/a~1b/~01/*", "/a~1b/~01/1"} {
		_, ok := tree.Resolve(node, pointer)
		assert.False(t, ok, pointer)
	}
}
