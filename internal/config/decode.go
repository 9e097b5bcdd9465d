package config

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds what aliases may expand to.
const maxValues = 200_000

// lineError reads "line: cause", to follow a file name and a colon.
type lineError struct {
	line  int
	cause string
}

func (e lineError) Error() string { return fmt.Sprintf("%d: %s", e.line, e.cause) }

// decoder fills Go values from YAML nodes. Unlike the YAML library's own, it
// gives every error a line and a key, and never names a Go type.
type decoder struct{ values int }

// validator is a struct with rules beyond its required keys.
type validator interface{ validate(line int) error }

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string) error {
	node, err := d.resolve(node)
	if err != nil || isNull(node) {
		return err
	}
	text, isText := into.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case isText && into.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			if err := d.decode(item, into, path); err != nil {
				return err
			}
		}
	case isText || into.Kind() == reflect.String:
		if node.Kind != yaml.ScalarNode {
			return errorAt(node, path, "must be a single value (quote it if it starts with { or [)")
		}
		// The scalar's own text is used, so that 2.10 does not become 2.1.
		if !isText {
			into.SetString(node.Value)
		} else if err := text.UnmarshalText([]byte(node.Value)); err != nil {
			return errorAt(node, path, err.Error())
		}
	case into.Kind() == reflect.Bool:
		if node.Decode(into.Addr().Interface()) != nil {
			return errorAt(node, path, "must be true or false, without quotes")
		}
	case into.Kind() == reflect.Slice:
		return d.decodeList(node, into, path)
	default:
		return d.decodeMapping(node, into, path)
	}
	return nil
}

func (d *decoder) decodeList(node *yaml.Node, into reflect.Value, path string) error {
	if node.Kind != yaml.SequenceNode {
		return errorAt(node, path, `must be a list, with "- " before each entry`)
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		if isNull(item) || item.Alias != nil && isNull(item.Alias) {
			return errorAt(item, itemPath, "is empty")
		}
		if err := d.decode(item, into.Index(i), itemPath); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeMapping(node *yaml.Node, into reflect.Value, path string) error {
	entries, err := d.entries(node, path)
	if err != nil {
		return err
	}
	if into.Kind() == reflect.Struct {
		return d.decodeStruct(node, entries, into, path)
	}
	into.Set(reflect.MakeMap(into.Type()))
	for _, entry := range entries {
		value := reflect.New(into.Type().Elem()).Elem()
		if err := d.decode(entry.value, value, join(path, entry.key.Value)); err != nil {
			return err
		}
		into.SetMapIndex(reflect.ValueOf(entry.key.Value), value)
	}
	return nil
}

func (d *decoder) decodeStruct(node *yaml.Node, entries []entry, into reflect.Value, path string) error {
	keys := keysOf(into.Type())
	for _, entry := range entries {
		field := slices.Index(keys, entry.key.Value)
		if field < 0 {
			return errorAt(entry.key, path, fmt.Sprintf("unknown key %q%s", entry.key.Value, suggest(entry.key.Value, keys)))
		}
		if err := d.decode(entry.value, into.Field(field), join(path, entry.key.Value)); err != nil {
			return err
		}
	}
	for i, key := range keys {
		if into.Type().Field(i).Tag.Get("required") != "" && strings.TrimSpace(into.Field(i).String()) == "" {
			return errorAt(node, path, fmt.Sprintf("%q is required", key))
		}
	}
	if rules, ok := into.Addr().Interface().(validator); ok {
		if err := rules.validate(node.Line); err != nil {
			return errorAt(node, path, err.Error())
		}
	}
	return nil
}

// keysOf returns the keys of a struct's fields. Fields with no key come last.
func keysOf(t reflect.Type) []string {
	var keys []string
	for field := range t.Fields() {
		if key := field.Tag.Get("yaml"); key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

type entry struct{ key, value *yaml.Node }

// entries returns a mapping's own entries, then those that its merge keys add.
func (d *decoder) entries(node *yaml.Node, path string) ([]entry, error) {
	node, err := d.resolve(node)
	if err != nil {
		return nil, err
	}
	if node.Kind != yaml.MappingNode {
		return nil, errorAt(node, path, `must be a mapping of "key: value" lines`)
	}
	var entries []entry
	var merged []*yaml.Node
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		switch key, value := pair[0], pair[1]; {
		case key.Kind != yaml.ScalarNode:
			return nil, errorAt(key, path, "a key must be plain text")
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case seen[key.Value]:
			return nil, errorAt(key, path, fmt.Sprintf("key %q appears twice", key.Value))
		default:
			seen[key.Value] = true
			entries = append(entries, entry{key, value})
		}
	}
	for _, other := range merged {
		more, err := d.entries(other, path)
		if err != nil {
			return nil, err
		}
		for _, entry := range more {
			if !seen[entry.key.Value] {
				seen[entry.key.Value] = true
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

// resolve follows an alias, and counts the node against maxValues.
func (d *decoder) resolve(node *yaml.Node) (*yaml.Node, error) {
	target := node
	if node.Alias != nil {
		target = node.Alias
	}
	if d.values += 1 + len(target.Content); d.values > maxValues {
		return nil, errorAt(node, "", fmt.Sprintf("the file expands to more than the limit of %d values", maxValues))
	}
	return target, nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func join(path, key string) string { return strings.TrimPrefix(path+"."+key, ".") }

func errorAt(node *yaml.Node, path, cause string) error {
	if path != "" {
		cause = path + ": " + cause
	}
	return lineError{node.Line, cause}
}
