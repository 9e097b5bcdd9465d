package main

import (
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/truce-gitops/truce/internal/ballast"
)

// With the ballast to space out collections of a small heap, a large one may
// grow by half between them instead of doubling.
func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}

// collectLess spaces collections out further until the returned function is
// called. Building apps makes much garbage and keeps little.
func collectLess() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(85)
	return func() { debug.SetGCPercent(before) }
}

// heapCap keeps the whole process under 200 MiB.
const heapCap = 150 << 20

// capHeap lets the heap grow freely up to heapCap and holds it there, for as
// long as what is in use leaves the collector room to work.
func capHeap() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	percent := debug.SetGCPercent(100)
	debug.SetMemoryLimit(ballast.Size + heapCap)
	go func() {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for range time.Tick(50 * time.Millisecond) {
			if metrics.Read(live); live[0].Value.Uint64() > ballast.Size+heapCap*3/4 {
				debug.SetGCPercent(percent)
				debug.SetMemoryLimit(math.MaxInt64)
				return
			}
		}
	}()
}
