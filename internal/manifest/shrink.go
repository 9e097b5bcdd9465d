package manifest

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/truce-gitops/truce/ignorediff/claim"
)

// keptDomains are the label and annotation domains that a shrunk object keeps.
var keptDomains = []string{"argoproj.io", "fluxcd.io", "helm.sh", "truce.gitops"}

// Header is all that is left of a shrunk object. It holds on to none of the
// object's memory.
type Header struct {
	APIVersion, Kind              string
	Namespace, Name, GenerateName string
	// Labels and Annotations are only those of Argo, Flux, Helm and truce.
	Labels, Annotations map[string]any
}

func headerOf(fields map[string]any) *Header {
	text := func(fields map[string]any, key string) string {
		value, _ := fields[key].(string)
		return value
	}
	metadata, _ := fields["metadata"].(map[string]any)
	return Header{
		APIVersion: text(fields, "apiVersion"), Kind: text(fields, "kind"),
		Namespace: text(metadata, "namespace"), Name: text(metadata, "name"), GenerateName: text(metadata, "generateName"),
		Labels: keptEntries(metadata["labels"]), Annotations: keptEntries(metadata["annotations"]),
	}.detached()
}

// detached moves the strings out of the document's text, into one allocation.
func (h Header) detached() *Header {
	all := strings.Join([]string{h.APIVersion, h.Kind, h.Namespace, h.Name, h.GenerateName}, "")
	for _, field := range [...]*string{&h.APIVersion, &h.Kind, &h.Namespace, &h.Name, &h.GenerateName} {
		*field, all = all[:len(*field)], all[len(*field):]
	}
	return &h
}

// Group returns the API group, which is empty for the core one.
func (h *Header) Group() string { return claim.GroupOf(h.APIVersion) }

func (h *Header) content() *unstructured.Unstructured {
	metadata := map[string]any{}
	for key, text := range map[string]string{"namespace": h.Namespace, "name": h.Name, "generateName": h.GenerateName} {
		if text != "" {
			metadata[key] = text
		}
	}
	for key, entries := range map[string]map[string]any{"labels": h.Labels, "annotations": h.Annotations} {
		if entries != nil {
			metadata[key] = entries
		}
	}
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": h.APIVersion, "kind": h.Kind, "metadata": metadata}}
}

// Shrink returns object unchanged if Keep selects its kind, and otherwise with
// only its Header for content.
func (o Options) Shrink(object Object) Object {
	if !o.keeps(object.GetAPIVersion(), object.GetKind()) {
		object.Unstructured, object.source = headerOf(object.Object).content(), nil
	}
	return object
}

func (o Options) keeps(apiVersion, kind string) bool {
	return o.Keep == nil || o.Keep(claim.GroupOf(apiVersion), kind)
}

func (o Options) packs(apiVersion, kind string) bool {
	return o.Pack != nil && o.Pack(claim.GroupOf(apiVersion), kind)
}

// reduces reports whether the Header of an object is all that is needed for now.
func (o Options) reduces(apiVersion, kind string) bool {
	return !o.keeps(apiVersion, kind) || o.packs(apiVersion, kind)
}

// fromHeader is reduce for an object that was never built, and is the only one
// in the text that begins at start.
func (o Options) fromHeader(header *Header, at Position, text string, start Position) Object {
	switch {
	case !o.packs(header.APIVersion, header.Kind):
		return Object{Unstructured: header.content(), Position: at}
	case !o.keeps(header.APIVersion, header.Kind):
		return Object{Packed: header, Position: at}
	default:
		return Object{Packed: header, Position: at, source: &source{tree: &tree{text: text, start: start}, quick: true}}
	}
}

// reduce returns as little of a parsed object as the options allow.
func (o Options) reduce(object Object) Object {
	apiVersion, kind := object.GetAPIVersion(), object.GetKind()
	// The item of a List is built already, and could only be parsed again with all the others.
	if !o.packs(apiVersion, kind) || len(object.source.path) > 0 {
		return o.Shrink(object)
	}
	if !o.keeps(apiVersion, kind) {
		object.source = nil
	}
	object.Unstructured, object.Packed = nil, headerOf(object.Object)
	return object
}

// Unpack returns a packed object with its content: whole if that is asked for
// and Keep selected it, and otherwise shrunk.
func (o Object) Unpack(whole bool) Object {
	header := o.Packed
	if header == nil {
		return o
	}
	o.Packed = nil
	if whole && o.source != nil {
		roots, _ := o.source.tree.document().values(o.source.tree.text, func(error) {}) // It was parsed before.
		o.Unstructured = &unstructured.Unstructured{Object: roots[o.source.root].value.(map[string]any)}
	} else {
		o.Unstructured, o.source = header.content(), nil
	}
	return o
}

func keptEntries(value any) (kept map[string]any) {
	entries, _ := value.(map[string]any)
	for key, value := range entries {
		if !hasKeptDomain(key) {
			continue
		}
		if text, ok := value.(string); ok {
			value = strings.Clone(text)
		}
		if kept == nil {
			kept = map[string]any{}
		}
		kept[strings.Clone(key)] = value
	}
	return kept
}

func hasKeptDomain(key string) bool {
	domain, _, _ := strings.Cut(key, "/")
	for _, kept := range keptDomains {
		if strings.HasSuffix(domain, kept) {
			return true
		}
	}
	return false
}
