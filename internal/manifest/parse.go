package manifest

import (
	"bytes"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/internal/parallel"
)

// Options say what to keep of the input.
type Options struct {
	// Keep selects the kinds that are needed whole; nil keeps all. Other
	// objects shrink to apiVersion, kind, name, namespace, and the labels and
	// annotations of Argo, Flux, Helm and truce. It is called concurrently.
	Keep func(group, kind string) bool
	// Strict makes a document that is not a Kubernetes object an error.
	// Otherwise it is passed over, as values files and CI configuration are.
	Strict bool
}

// Parse returns the objects in YAML or JSON data, in order, with each List
// replaced by its items. Errors are of type *Error and name file.
func Parse(file string, data []byte, opts Options) ([]Object, error) {
	text, err := DecodeText(file, data)
	if err != nil {
		return nil, err
	}
	documents := split(file, text)
	objects, err := parallel.Map(documents, func(doc document) ([]Object, error) { return doc.objects(opts) })
	if err != nil {
		return nil, markNotManifest(text, err)
	}
	return slices.Concat(objects...), nil
}

func (d document) objects(opts Options) ([]Object, error) {
	roots, err := d.nodes()
	if err != nil {
		return nil, err
	}
	c := collector{Options: opts}
	from := newSource(string(d.text), d.start)
	for i, root := range roots {
		value, err := Value(d.start.File, root)
		if err != nil {
			return nil, err
		}
		from.root = i
		if err := c.add(value, Position{d.start.File, root.Line}, from); err != nil {
			return nil, err
		}
	}
	return c.objects, nil
}

// markNotManifest makes err match ErrNotManifest if the text explains it.
func markNotManifest(text []byte, err error) error {
	fault, ok := errors.AsType[*Error](err)
	switch {
	case !ok || errors.Is(err, errTooDeep) || errors.Is(err, errAliasLimit):
		return err
	case isTemplate(text):
		return &Error{fault.Position, notManifest(fault.Cause.Error() + "; the file looks like a template")}
	case strings.EqualFold(filepath.Ext(fault.File), ".json") && !bytes.Contains(text, []byte(`"apiVersion"`)):
		return &Error{fault.Position, notManifest(fault.Cause.Error())}
	}
	return err
}

// isTemplate reports whether a line or a value starts with a Go or Jinja
// action. Valid manifests hold those only further inside strings.
func isTemplate(text []byte) bool {
	for line := range bytes.Lines(text) {
		line = bytes.TrimLeft(line, " \t-")
		if _, value, ok := bytes.Cut(line, []byte(": ")); ok && bytes.HasPrefix(bytes.TrimSpace(value), []byte("{{")) {
			return true
		}
		if bytes.HasPrefix(line, []byte("{{")) || bytes.HasPrefix(line, []byte("{%")) {
			return true
		}
	}
	return false
}
