package manifest

import (
	"errors"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"
)

// everydayYAML is what the quick parser must read by itself.
var everydayYAML = []string{
	"apiVersion: v1\nkind: Service\nmetadata:\n  name: web # public\nspec:\n  ports:\n  - port: 80\n    name: http\n  -   port: 443\n",
	"---\n# note\na:\n  - - 1\n    - 2\n  -\n    b: c\n  -\n\nd:\n",
	"a: [1, two, {b: c, 'd': \"e\"}, [], {}]\nurl: http://web:80/#top\n",
	"a: 'it''s'\nb: \"tab\\t\\\"quoted\\\"\\n\"\n\"c d\": 100m\n1: on\nn: 0x1F\n1.50: 1.0\nf: -1e3\n",
	"script: |\n  echo a\n\n    # kept\n  b: c\n\n# dropped\nnext: |-\n  - no line end\n",
	"summary: >-\n  folded\n  text\n",
	"args:\n- |\n  one\n- --flag=été\n- -1\n- ~\nwhen: 2024-01-02",
}

var otherYAML = []string{
	"a: &x {b: 1}\nc:\n  <<: *x\n", "a: >\n  two\n\n  paragraphs\n", "a: plain\n  goes on\n", "a:\tb\n", "a: !!str 1\n", "a: .inf\n",
	`{"apiVersion": "v1", "kind": "List", "items": [{"kind": "A", "apiVersion": "b"}]}`,
	"%YAML 1.1\n---\na: b\n...\n---\nc: d\n", "\xFF\xFEa\x00:\x00 \x00b\x00",
}

func keepAll(_, _ string) bool  { return true }
func keepNone(_, _ string) bool { return false }

// agreesWithLibrary fails unless the quick parser gives up on text or reads it as the library does.
func agreesWithLibrary(t *testing.T, text string) (read bool) {
	doc := document{[]byte(text), Position{"f", 1}, new(atomic.Int64)}
	fields, start, ok := parseQuickly(text, keepAll)
	_, _, skimmed := parseQuickly(text, keepNone)
	if !ok && !skimmed {
		return false
	}
	want, err := doc.libraryValues(nil)
	require.NoError(t, err, "%q", text)
	if fields == nil {
		require.Empty(t, want, "%q", text)
	} else if ok {
		require.Equal(t, want, []rootValue{{fields, 1 + strings.Count(text[:start], "\n"), false}}, "%q", text)
		byNodes := Object{Position: Position{"f", want[0].line}, source: &source{tree: &tree{text: text, start: doc.start}}}
		forEachPath(fields, nil, func(path []any) {
			if lines, ok := locateQuickly(text, path); ok {
				require.Equal(t, byNodes.Locate(path...).Line, 1+lines, "%q at %v", text, path)
			}
		})
	}
	return ok
}

// forEachPath visits the path of each value, and paths that lead one step past it.
func forEachPath(value any, path []any, visit func([]any)) {
	visit(path)
	visit(append(path, "absent"))
	visit(append(path, 99))
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			forEachPath(child, append(path, key), visit)
		}
	case []any:
		for i, item := range value {
			forEachPath(item, append(path, i), visit)
		}
	}
}

func TestQuickParserReadsEverydayYAML(t *testing.T) {
	for _, text := range everydayYAML {
		assert.True(t, agreesWithLibrary(t, text), text)
	}
}

// scramble writes lines that are often valid YAML, and often only just not.
func scramble(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	word := func() string {
		return pick("a", "b", "b c", "on", "1", "0o7", "1_0", "1.5", ".5", "-.inf", "~", "-x", "x:y", "x#y", "x, y", "x?", "é", "<<", "=",
			`"q"`, `"\n"`, `'it''s'`, `''`, "[]", "[a, b ]", "[a:b, -, x:]", "{a: b,}", "{a: [1], b: }", "{a:b}", "|", "|-", ">", ">-", "- z", "--- a", "...", "")
	}
	text := pick("", "---\n", "apiVersion: v1\nkind: A\n")
	for range 1 + random.IntN(5) {
		text += pick("", "", "", " ", "  ", "  ", "    ") + pick("", "", "", "- ", "-", "- - ", "# ")
		text += pick(word()+": "+word(), "k: "+word(), "k:", "k:", "k: |", "k: >", word(), "") + pick("", "", "", "", " ", " # c", "#") + "\n"
	}
	return strings.TrimSuffix(text, pick("", "\n"))
}

func TestQuickParserAgreesWithTheLibraryAndKubernetes(t *testing.T) {
	random, read := rand.New(rand.NewPCG(1, 2)), 0
	for range 50_000 {
		text := scramble(random)
		if !agreesWithLibrary(t, text) {
			continue
		}
		read++
		data, err := kubeyaml.YAMLToJSON([]byte(text))
		require.NoError(t, err, "%q", text)
		var want map[string]any
		require.NoError(t, utiljson.Unmarshal(data, &want))
		got, _, _ := parseQuickly(text, keepAll)
		require.Equal(t, want, got, "%q", text)
	}
	assert.Greater(t, read, 2000, "too few inputs took the quick path to prove much")
}

func addSeeds(f *testing.F) {
	for _, text := range append(everydayYAML, otherYAML...) {
		f.Add(text)
	}
}

func FuzzQuick(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := DecodeText("f", []byte(text)); err == nil {
			agreesWithLibrary(t, text)
		}
	})
}

// FuzzParse checks that any input gives objects that can be copied and
// located, or an error with a line, and that Keep changes neither.
func FuzzParse(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := Parse("f", []byte(text), Options{})
		shrunk, shrunkErr := Parse("f", []byte(text), Options{Keep: keepNone})
		require.Equal(t, err == nil, shrunkErr == nil)
		require.Len(t, shrunk, len(objects))
		if err != nil {
			fault, ok := errors.AsType[*Error](err)
			require.True(t, ok)
			require.Positive(t, fault.Line)
		}
		for i, object := range objects {
			require.Equal(t, object.Unstructured, object.DeepCopy())
			require.Equal(t, object.GetName(), shrunk[i].GetName())
			require.Positive(t, object.Locate("metadata", "name").Line)
		}
	})
}
