package lua

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// workerFlag turns a program into a worker. Its value is a random marker
	// that starts each reply, and so sets replies apart from what scripts print.
	workerFlag = "--truce-lua-worker"

	memoryLimit = 256 << 20
	// stuckLimit ends a script that the interpreter cannot interrupt, such as
	// one inside a single pattern match.
	stuckLimit = 3 * timeLimit
)

type request struct {
	Script  Script
	Trusted bool
	Object  map[string]any
}

type reply struct {
	Result Result
	Error  *Error
	// Last says that the worker exits after this reply.
	Last bool
}

func init() {
	if len(os.Args) == 3 && os.Args[1] == workerFlag {
		serve(os.Args[2])
		os.Exit(0)
	}
}

// serve answers requests from stdin until the parent closes it or dies.
func serve(marker string) {
	time.Local = time.UTC // as in Argo CD's container
	debug.SetMaxStack(memoryLimit)
	var in interpreter
	requests := json.NewDecoder(os.Stdin)
	for {
		var req request
		if requests.Decode(&req) != nil {
			return
		}
		answer := runWatched(&in, req)
		encoded, _ := json.Marshal(answer) // strings and numbers always encode
		fmt.Printf("\n%s%s\n", marker, encoded)
		if answer.Last {
			return
		}
	}
}

// runWatched gives up on a script that breaks a limit. Nothing but the end of
// the process stops that script.
func runWatched(in *interpreter, req request) reply {
	done := make(chan reply, 1)
	go func() {
		result, err := in.run(req)
		done <- reply{Result: result, Error: err}
	}()
	giveUp := func(cause string) reply {
		return reply{Error: &Error{Script: req.Script.Name, Cause: cause}, Last: true}
	}
	stuck := time.After(stuckLimit)
	tick := time.Tick(5 * time.Millisecond)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for {
		select {
		case answer := <-done:
			return answer
		case <-stuck:
			return giveUp(causeTime)
		case <-tick:
			if metrics.Read(heap); heap[0].Value.Uint64() > memoryLimit {
				return giveUp(causeMemory)
			}
		}
	}
}
