package manifest

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// keptDomains are the label and annotation domains that a shrunk object keeps.
var keptDomains = []string{"argoproj.io", "fluxcd.io", "helm.sh", "truce.gitops"}

// Shrink returns object unchanged if Keep selects its kind, and otherwise a
// small copy that holds on to none of its memory.
func (o Options) Shrink(object Object) Object {
	apiVersion, kind := object.GetAPIVersion(), object.GetKind()
	if o.keeps(apiVersion, kind) {
		return object
	}
	metadata, _ := object.Object["metadata"].(map[string]any)
	small := map[string]any{}
	for _, key := range []string{"name", "generateName", "namespace"} {
		if text, ok := metadata[key].(string); ok {
			small[key] = strings.Clone(text)
		}
	}
	for _, key := range []string{"labels", "annotations"} {
		if kept := keptEntries(metadata[key]); kept != nil {
			small[key] = kept
		}
	}
	object.source = nil
	object.Unstructured = &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": strings.Clone(apiVersion), "kind": strings.Clone(kind), "metadata": small,
	}}
	return object
}

func (o Options) keeps(apiVersion, kind string) bool {
	group, _, hasGroup := strings.Cut(apiVersion, "/")
	if !hasGroup {
		group = ""
	}
	return o.Keep == nil || o.Keep(group, kind)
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
