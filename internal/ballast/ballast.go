// Package ballast makes the garbage collector run less often while the heap is
// small. Kustomize allocates megabytes for each build and keeps almost none, so
// by default half of a check would go to collecting.
//
// The package imports nothing so that it starts before the large libraries,
// whose start-up it also spares from collections.
package ballast

// Size is address space that is never touched, and so takes no memory.
const Size = 96 << 20

var ballast []byte //nolint:unused // It works by being reachable.

func init() { ballast = make([]byte, Size) }
