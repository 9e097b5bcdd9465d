package rig

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// Parse decodes a stream of YAML documents.
func Parse(t testing.TB, text string) []*unstructured.Unstructured {
	t.Helper()
	var objects []*unstructured.Unstructured
	documents := kubeyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(t, err)
		var fields map[string]any
		require.NoError(t, kubeyaml.Unmarshal(document, &fields), "%s", document)
		if len(fields) > 0 {
			objects = append(objects, &unstructured.Unstructured{Object: fields})
		}
	}
}

// ParseFile decodes a file of YAML documents.
func ParseFile(t testing.TB, path string) []*unstructured.Unstructured {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return Parse(t, string(data))
}

// Marshal encodes objects as a stream of YAML documents.
func Marshal(t testing.TB, objects ...*unstructured.Unstructured) string {
	t.Helper()
	documents := make([]string, len(objects))
	for i, object := range objects {
		data, err := yaml.Marshal(object.Object)
		require.NoError(t, err)
		documents[i] = string(data)
	}
	return strings.Join(documents, "---\n")
}

// Merge applies a JSON merge patch, written in YAML: maps merge, and lists
// replace.
func Merge(t testing.TB, object *unstructured.Unstructured, patch string) {
	t.Helper()
	original, err := json.Marshal(object.Object)
	require.NoError(t, err)
	merged, err := jsonpatch.MergePatch(original, toJSON(t, patch))
	require.NoError(t, err)
	object.Object = nil
	require.NoError(t, json.Unmarshal(merged, &object.Object))
}

func toJSON(t testing.TB, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err, text)
	return data
}

// Value returns a field of an object, or nil.
func Value(object *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value
}

// Text returns a string field of an object, or "".
func Text(object *unstructured.Unstructured, path ...string) string {
	text, _ := Value(object, path...).(string)
	return text
}

// Items returns the maps in a list field. They share memory with the object.
func Items(object *unstructured.Unstructured, path ...string) []*unstructured.Unstructured {
	list, _ := Value(object, path...).([]any)
	var items []*unstructured.Unstructured
	for _, item := range list {
		if fields, ok := item.(map[string]any); ok {
			items = append(items, &unstructured.Unstructured{Object: fields})
		}
	}
	return items
}

// Item returns the first map in a list field whose key has a value, or an
// empty one.
func Item(object *unstructured.Unstructured, key, value string, path ...string) *unstructured.Unstructured {
	for _, item := range Items(object, path...) {
		if Text(item, key) == value {
			return item
		}
	}
	return &unstructured.Unstructured{Object: map[string]any{}}
}

// Condition returns a status condition, or an empty map.
func Condition(object *unstructured.Unstructured, conditionType string) *unstructured.Unstructured {
	return Item(object, "type", conditionType, "status", "conditions")
}

// Set sets a field of an object. Whole numbers must be int64.
func Set(t testing.TB, object *unstructured.Unstructured, value any, path ...string) {
	t.Helper()
	require.NoError(t, unstructured.SetNestedField(object.Object, value, path...))
}
