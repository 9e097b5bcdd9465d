package lua

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Sandbox runs scripts. The zero value is ready, and safe for concurrent use:
// it keeps one worker process for each Run in flight, until Close.
type Sandbox struct {
	// Trusted lets scripts read files and start programs, as they can in Argo CD.
	Trusted bool
	// Output receives what scripts print. Nil discards it.
	Output io.Writer

	mu   sync.Mutex
	idle []*process
}

// Run runs script with object as its global "obj". A fault of the script is
// an *Error, and leaves the Sandbox usable.
func (s *Sandbox) Run(ctx context.Context, script Script, object *unstructured.Unstructured) (Result, error) {
	encoded, err := json.Marshal(request{Script: script, Trusted: s.Trusted, Object: object.Object})
	if err != nil {
		return Result{}, fmt.Errorf("cannot hand the object to %s: %w", script.Name, err)
	}
	worker, err := s.acquire()
	if err != nil {
		return Result{}, fmt.Errorf("cannot start a process to run %s: %w", script.Name, err)
	}
	answer, output, err := worker.ask(ctx, encoded)
	if err != nil || answer.Last {
		worker.stop()
	} else {
		s.release(worker, output)
	}
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case err != nil:
		return Result{}, &Error{Script: script.Name, Cause: err.Error()}
	case answer.Error != nil:
		return Result{}, answer.Error
	}
	return answer.Result, nil
}

// Close ends the worker processes.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, worker := range s.idle {
		worker.stop()
	}
	s.idle = nil
}

func (s *Sandbox) acquire() (*process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return startProcess()
	}
	worker := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return worker, nil
}

func (s *Sandbox) release(worker *process, output []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, worker)
	if s.Output != nil && len(output) > 0 {
		_, _ = s.Output.Write(output) // a verdict does not depend on it
	}
}
