package tree

import (
	"maps"
	"reflect"
)

// Same reports whether a and b are one map, not merely equal.
func Same(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}

// Draft edits a map, and copies it only once something changes.
type Draft struct {
	// Base is the map to start from, and later the result.
	Base   map[string]any
	copied bool
}

// Set puts value under key.
func (d *Draft) Set(key string, value any) {
	fields, isMap := value.(map[string]any)
	if before, wasMap := d.Base[key].(map[string]any); !isMap || !wasMap || !Same(before, fields) {
		d.own()[key] = value
	}
}

// Delete removes key.
func (d *Draft) Delete(key string) {
	if _, ok := d.Base[key]; ok {
		delete(d.own(), key)
	}
}

func (d *Draft) own() map[string]any {
	if !d.copied {
		if d.Base, d.copied = maps.Clone(d.Base), true; d.Base == nil {
			d.Base = map[string]any{}
		}
	}
	return d.Base
}
