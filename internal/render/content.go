package render

import (
	"strconv"
	"unicode/utf8"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// contentOf returns a built object as "kustomize build" would print it.
// Kustomize gets there by writing YAML and reading it back, which takes an
// eighth of the build, so that is kept for objects with unusual values.
func contentOf(object *kyaml.RNode) (map[string]any, error) {
	value, usual := usualValue(object.YNode())
	if content, isMap := value.(map[string]any); usual && isMap {
		return content, nil
	}
	return printedContent(object)
}

func printedContent(object *kyaml.RNode) (content map[string]any, err error) {
	data, err := object.MarshalJSON()
	if err == nil {
		err = utiljson.Unmarshal(data, &content)
	}
	return content, err
}

func usualValue(node *kyaml.Node) (value any, usual bool) {
	switch node.Kind {
	case kyaml.MappingNode:
		return usualFields(node.Content)
	case kyaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			if items[i], usual = usualValue(child); !usual {
				return nil, false
			}
		}
		return items, true
	case kyaml.ScalarNode:
		return usualScalar(node)
	}
	return nil, false
}

func usualFields(entries []*kyaml.Node) (value any, usual bool) {
	fields := make(map[string]any, len(entries)/2)
	for i := 0; i+1 < len(entries); i += 2 {
		key := entries[i]
		if key.Kind != kyaml.ScalarNode || key.ShortTag() != kyaml.NodeTagString || key.Value == "<<" {
			return nil, false
		}
		if fields[key.Value], usual = usualValue(entries[i+1]); !usual {
			return nil, false
		}
	}
	return fields, 2*len(fields) == len(entries) // Kustomize refuses a repeated key.
}

func usualScalar(node *kyaml.Node) (value any, usual bool) {
	switch node.ShortTag() {
	case kyaml.NodeTagString:
		// Folded text can gain a line end on its way through the encoder.
		return node.Value, node.Style&kyaml.FoldedStyle == 0 && utf8.ValidString(node.Value)
	case kyaml.NodeTagInt:
		integer, err := strconv.ParseInt(node.Value, 0, 64)
		return integer, err == nil
	case kyaml.NodeTagBool:
		return node.Value == "true", node.Value == "true" || node.Value == "false"
	case kyaml.NodeTagNull:
		return nil, node.Value == "null"
	}
	return nil, false
}
