package render

import "sync"

// memo computes a value once for each path, however many builds ask at once.
type memo[Value any] struct {
	entries sync.Map
}

func (m *memo[Value]) get(path string, compute func() (Value, error)) (Value, error) {
	entry, ok := m.entries.Load(path)
	if !ok {
		entry, _ = m.entries.LoadOrStore(path, sync.OnceValues(compute))
	}
	return entry.(func() (Value, error))()
}
