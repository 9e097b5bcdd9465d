package tree_test

import (
	"encoding/json"
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/truce-gitops/truce/internal/tree"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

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

func TestEqualWithoutAgreesWithRemove(t *testing.T) {
	keys := rapid.SampledFrom([]string{"a", "b"})
	var value func(depth int) *rapid.Generator[any]
	value = func(depth int) *rapid.Generator[any] {
		scalar := rapid.SampledFrom([]any{nil, "x"})
		if depth == 0 {
			return scalar
		}
		return rapid.OneOf(scalar, rapid.MapOf(keys, value(depth-1)).AsAny(), rapid.SliceOfN(value(depth-1), 0, 2).AsAny())
	}
	path := rapid.Custom(func(r *rapid.T) tree.Path {
		return append(rapid.SliceOfN(rapid.SampledFrom([]any{"a", "b", 0, 1}), 0, 2).Draw(r, "parents"), keys.Draw(r, "key"))
	})
	rapid.Check(t, func(r *rapid.T) {
		for range 20 {
			a, edited := value(3).Draw(r, "a"), path.Draw(r, "edited")
			b := tree.Apply(a, []tree.Edit{{Path: edited, Value: value(1).Draw(r, "value"), Remove: rapid.Bool().Draw(r, "remove")}})
			paths := rapid.SliceOfN(rapid.OneOf(path, rapid.Just(edited)), 0, 3).Draw(r, "paths")
			want := tree.Equal(tree.Remove(a, paths...), tree.Remove(b, paths...))
			require.Equal(r, want, tree.EqualWithout(a, b, paths...))
			require.Equal(r, want, tree.EqualWithout(b, a, paths...))
		}
	})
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
