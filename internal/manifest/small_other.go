//go:build !unix

package manifest

// readSmall leaves every file to package os, which knows this system's paths.
func readSmall(string, []byte) (data []byte, ok bool) { return nil, false }
