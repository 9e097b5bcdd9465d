package main

import (
	"os"
	"runtime/debug"

	_ "github.com/truce-gitops/truce/internal/ballast"
)

// With the ballast to space out collections of a small heap, a large one may
// grow by half between them instead of doubling.
func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}
