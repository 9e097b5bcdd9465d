package check

import (
	"errors"
	"sync"
)

// memo holds answers that many apps share and that are slow to work out, such
// as the verdict on a health script. It is safe for concurrent use.
type memo struct {
	answers sync.Map

	mu sync.Mutex
	// err holds the errors of all askers. Any of them fails the run.
	err error
}

// once returns what ask gave at the first call with this key.
func once[T any](m *memo, key any, ask func() (T, error)) T {
	answer, _ := m.answers.LoadOrStore(key, sync.OnceValue(func() T {
		value, err := ask()
		if err != nil {
			m.mu.Lock()
			defer m.mu.Unlock()
			m.err = errors.Join(m.err, err)
		}
		return value
	}))
	return answer.(func() T)()
}
