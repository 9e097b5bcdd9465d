package manifest

import (
	"errors"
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
	// Pack selects kinds of which few objects will be needed. They may come
	// back with only Object.Packed set, at a fraction of the memory.
	Pack func(group, kind string) bool
	// Strict makes a document that is not a Kubernetes object an error.
	// Otherwise it is passed over, as values files and CI configuration are.
	Strict bool
	// Forgive, if set, is told of each analysis template with an unquoted
	// {{args.x}}, which then comes back with only its metadata instead of
	// failing the file. It is called concurrently.
	Forgive func(error)
}

// smallFileSize holds nearly every file, and too little to be worth several cores.
const smallFileSize = 64 << 10

// Parse returns the objects in YAML or JSON data, in order, with each List
// replaced by its items. Errors are of type *Error and name file. Neither holds
// on to data.
func Parse(file string, data []byte, opts Options) ([]Object, error) {
	documents, err := documentsOf(file, data)
	if err != nil {
		return nil, err
	}
	collect := collectInParallel
	if len(data) <= smallFileSize {
		collect = collectInTurn
	}
	objects, err := collect(documents, opts)
	if err != nil {
		return nil, markNotManifest(documents, err)
	}
	return objects, nil
}

func collectInParallel(documents []document, opts Options) ([]Object, error) {
	objects, err := parallel.Map(documents, func(doc document) ([]Object, error) { return collectInTurn([]document{doc}, opts) })
	return slices.Concat(objects...), err
}

func collectInTurn(documents []document, opts Options) ([]Object, error) {
	c := collector{Options: opts}
	for _, doc := range documents {
		if err := c.addDocument(doc); err != nil {
			return nil, err
		}
	}
	return c.objects, nil
}

func (c *collector) addDocument(d document) error {
	text := d.copyText()
	if c.Keep != nil || c.Pack != nil {
		if header, start := headerQuickly(text, c.reduces); header != nil {
			c.objects = append(c.objects, c.fromHeader(header, Position{d.start.File, d.lineAt(text, start)}, text, d.start))
			return nil
		}
	}
	roots, err := d.values(text, c.Forgive)
	if err != nil {
		return err
	}
	from := source{tree: &tree{text: text, start: d.start}}
	for i, root := range roots {
		from.root, from.quick = i, root.quick
		if err := c.add(root.value, Position{d.start.File, root.line}, from); err != nil {
			return err
		}
	}
	return nil
}

// ParseValues returns each document in data that is not empty, as Value reads it.
func ParseValues(file string, data []byte) ([]any, error) {
	documents, err := documentsOf(file, data)
	if err != nil {
		return nil, err
	}
	var values []any
	for _, doc := range documents {
		roots, err := doc.values(doc.copyText(), nil)
		if err != nil {
			return nil, err
		}
		for _, root := range roots {
			values = append(values, root.value)
		}
	}
	return values, nil
}

// copyText returns the text with plain line feeds. Values point into this
// copy, so an object that is kept does not hold on to its whole file.
func (d document) copyText() string {
	return strings.ReplaceAll(string(d.text), "\r\n", "\n")
}

// rootValue is the content of a document and the line on which it starts.
type rootValue struct {
	value any
	line  int
	// quick is set if the quick parser read it.
	quick bool
}

// lineAt returns the line in the file of an offset into the document's text.
func (d document) lineAt(text string, offset int) int {
	return d.start.Line + strings.Count(text[:offset], "\n")
}

func (d document) values(text string, forgive func(error)) ([]rootValue, error) {
	fields, start, ok := parseQuickly(text)
	switch {
	case ok && fields == nil:
		return nil, nil
	case ok:
		return []rootValue{{fields, d.lineAt(text, start), true}}, nil
	}
	return d.libraryValues(forgive)
}

func (d document) libraryValues(forgive func(error)) ([]rootValue, error) {
	nodes, err := d.nodes()
	if err != nil {
		return nil, err
	}
	roots := make([]rootValue, len(nodes))
	for i, node := range nodes {
		roots[i].line = node.Line
		roots[i].value, err = Value(d.start.File, node)
		if fault, ok := errors.AsType[*Error](err); ok && forgive != nil && errors.Is(err, errOddKey) {
			if head, ok := analysisTemplateHead(node); ok {
				forgive(Errorf(fault.Position, "YAML reads {{...}} as a mapping, so this %s cannot be applied until the value is quoted", head["kind"]))
				roots[i].value, err = head, nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return roots, nil
}
