package manifest

import (
	"bytes"
	"errors"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// IsUnrelated reports whether Argo CD passes over a file in a directory,
// given the fault that a Strict parse found in it. Any other such file makes
// Argo CD fail, or holds a document that it would try to apply.
func IsUnrelated(file string, data []byte, fault error) bool {
	if text, err := DecodeText(file, data); err == nil {
		data = text
	}
	has := func(marker string) bool { return bytes.Contains(data, []byte(marker)) }
	switch {
	case filepath.Ext(file) == ".json":
		return false // Argo CD takes every JSON file for an object.
	case has("apiVersion:") && has("kind:") && has("metadata:"):
		return false
	case errors.Is(fault, ErrLimit):
		return !has("kind") // It is not safe to decode.
	}
	return !startsWithKind(data)
}

// startsWithKind reports whether the first document that is not empty decodes
// as an object, for which a kind is enough.
func startsWithKind(data []byte) bool {
	decoder := kubeyaml.NewYAMLToJSONDecoder(bytes.NewReader(data))
	var object *unstructured.Unstructured
	for object == nil {
		if decoder.Decode(&object) != nil {
			return false
		}
	}
	return true
}
