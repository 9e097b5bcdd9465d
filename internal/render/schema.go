package render

import (
	"sync"
	"sync/atomic"

	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// schema guards Kustomize's OpenAPI schema, which is global to the process.
// Builds that use the built-in one share the lock, once it has been loaded:
// Kustomize loads it lazily into maps that it reads without a lock.
var schema struct {
	sync.RWMutex
	loaded bool
	used   atomic.Bool
}

// Exclusive runs work while no build runs, between two resets of Kustomize's
// schema. Any use of Kustomize outside this package that sets or resets the
// schema, such as Flux's Build, must go through it.
func Exclusive(work func()) {
	schema.Lock()
	defer schema.Unlock()
	schema.loaded = false
	openapi.ResetOpenAPI()
	defer openapi.ResetOpenAPI()
	work()
}

// Shared runs work, which may use Kustomize's built-in schema but not change
// it, beside other builds. It must not start a build itself.
func Shared(work func()) {
	if !schema.used.Swap(true) {
		// Many processes run one build, and most builds never load the schema.
		schema.Lock()
		defer schema.Unlock()
		work()
		return
	}
	schema.RLock()
	for !schema.loaded {
		schema.RUnlock()
		loadSchema()
		schema.RLock()
	}
	defer schema.RUnlock()
	work()
}

func loadSchema() {
	schema.Lock()
	defer schema.Unlock()
	openapi.Schema()
	schema.loaded = true
}
