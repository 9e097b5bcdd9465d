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
	"kind: Secret\nmetadata:\n  labels:\n    helm.sh/chart: a\n  annotations: {b: c}\n  namespace: 'shop'\n  generateName: d-\napiVersion: v1\n",
	"apiVersion: v1\nkind: Service\nmetadata:\n  name: web # public\nspec:\n  ports:\n  - port: 80\n    name: http\n  -   port: 443\n",
	"---\n# note\na:\n  - - 1\n    - 2\n  -\n    b: c\n  -\n\nd:\n",
	"a: [1, two, {b: c, 'd': \"e\"}, [], {}]\nurl: http://web:80/#top\n",
	"a: 'it''s'\nb: \"tab\\t\\\"quoted\\\"\\n\"\n\"c d\": 100m\n1: on\nn: 0x1F\n1.50: 1.0\nf: -1e3\n",
	"script: |\n  echo a\n\n    # kept\n  b: c\n\n# dropped\nnext: |-\n  - no line end\n",
	"summary: >-\n  folded\n  text\n",
	"args:\n- |\n  one\n- --flag=été\n- -1\n- ~\nwhen: 2024-01-02",
}

var otherYAML = []string{
	"apiVersion: v1\nkind: A\nmetadata:\n  annotations:\n    a: >\n      two\n\n      paragraphs\n    helm.sh/hook: b\n",
	"a: &x {b: 1}\nc:\n  <<: *x\n", "a: >\n  two\n\n  paragraphs\n", "a: plain\n  goes on\n", "a:\tb\n", "a: !!str 1\n", "a: .inf\n",
	`{"apiVersion": "v1", "kind": "List", "items": [{"kind": "A", "apiVersion": "b"}]}`,
	"%YAML 1.1\n---\na: b\n...\n---\nc: d\n", "\xFF\xFEa\x00:\x00 \x00b\x00",
}

func keepAll(_, _ string) bool  { return true }
func keepNone(_, _ string) bool { return false }

// agreesWithLibrary fails unless the quick parser gives up on text or reads it as the library does.
func agreesWithLibrary(t *testing.T, text string) (read bool) {
	doc := document{[]byte(text), Position{"f", 1}, new(atomic.Int64)}
	fields, start, ok := parseQuickly(text)
	header, headerStart := headerQuickly(text, keepAll)
	if !ok && header == nil {
		return false
	}
	want, err := doc.libraryValues(nil)
	require.NoError(t, err, "%q", text)
	if header != nil {
		require.Len(t, want, 1, "%q", text)
		c := collector{}
		require.NoError(t, c.add(want[0].value, Position{}, source{}), "%q", text)
		require.Len(t, c.objects, 1, "%q", text)
		require.Equal(t, headerOf(c.objects[0].Object), header, "%q", text)
		require.Equal(t, want[0].line, doc.lineAt(text, headerStart), "%q", text)
	}
	if ok && fields == nil {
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
		got, _, _ := parseQuickly(text)
		require.Equal(t, want, got, "%q", text)
	}
	assert.Greater(t, read, 2000, "too few inputs took the quick path to prove much")
}

// scrambleObject writes objects whose type and metadata are often just a little odd.
func scrambleObject(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	value := func() string {
		odd := pick("1", "no", "~", `""`, "", "|\n    e", "f\n    g", "[h]", "AList", "ENC[i]", "rollout")
		return pick("a", "web-1", `"b"`, "'c' # d", odd)
	}
	entries := func() string {
		return pick("", " {}", " {helm.sh/chart: a, b: c}", "\n    app: helm.sh", "\n    fluxcd.io/a: 1\n    b: c", "\n    'x.argoproj.io/a': |\n      b", "\n  - truce.gitops",
			"\n    a: >\n      two\n\n      paragraphs\n    helm.sh/hook: b")
	}
	lines := []string{"apiVersion: " + pick("v1", "argoproj.io/v1", value()), "kind: " + value()}
	for range random.IntN(3) {
		metadata := "metadata:" + pick("", "", "", "", " # a", " {name: a}", " a")
		for range random.IntN(4) {
			metadata += "\n" + pick("  ", "  ", "  ", "  ", "   ", " ", "- ") +
				pick("name: "+value(), "namespace: "+value(), "generateName: "+value(), "labels:"+entries(), "annotations:"+entries(), "uid: "+value())
		}
		lines = append(lines, pick(metadata, metadata, "kind: "+value(), "items: []", "spec: "+value()))
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return strings.Join(lines, "\n") + pick("", "\n")
}

func TestQuickHeadersAgreeWithTheLibrary(t *testing.T) {
	random, read := rand.New(rand.NewPCG(1, 2)), 0
	for range 40_000 {
		text := scrambleObject(random)
		agreesWithLibrary(t, text)
		if header, _ := headerQuickly(text, keepAll); header != nil && (header.Name != "" || header.Labels != nil) {
			read++
		}
	}
	assert.Greater(t, read, 300, "too few inputs took the quick path to prove much")
}

func addSeeds(f *testing.F) {
	for _, text := range append(everydayYAML, otherYAML...) {
		f.Add(text)
	}
}

func FuzzQuick(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, text string) {
		if decoded, err := DecodeText("f", []byte(text)); err == nil {
			agreesWithLibrary(t, string(decoded))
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
