package rig

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Checkout returns the path of a file in the truce repository.
func Checkout(elem ...string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(here), "../../..", filepath.Join(elem...))
}

func toolModule(name string) string { return Checkout("test/live/tools", name) }

// Tool returns the path of the program that the module tools/NAME pins, and
// builds it on first use. The cache is keyed by the module's go.sum, so all
// checkouts on a machine share it.
func Tool(t testing.TB, name string) string {
	t.Helper()
	sums, err := os.ReadFile(filepath.Join(toolModule(name), "go.sum"))
	require.NoError(t, err)
	dir, unlock := lockCache(t, name, sums)
	defer unlock()

	program := filepath.Join(dir, name)
	if _, err := os.Stat(program); err == nil {
		return program
	}
	t.Logf("building %s, which takes minutes the first time", name)
	ldflags := "-ldflags=-s -w"
	if name == "kube-apiserver" {
		// Without this it serves a version that Helm and Argo CD take for 0.0.
		ldflags += " -X k8s.io/component-base/version.gitVersion=" + ToolVersion(t, name)
	}
	run(t, toolModule(name), "go", "build", ldflags, "-o", program+".tmp", "tool")
	require.NoError(t, os.Rename(program+".tmp", program))
	return program
}

// ToolVersion returns the version of the module that a tool is built from.
func ToolVersion(t testing.TB, name string) string {
	t.Helper()
	pinned, err := pin(toolModule(name), "")
	require.NoError(t, err)
	return pinned.Version
}

// ToolSource returns the folder of that module, which holds its CRDs and manifests.
func ToolSource(t testing.TB, name string) string {
	t.Helper()
	return run(t, toolModule(name), "go", "list", "-find", "-f", "{{.Module.Dir}}", "tool")
}

// lockCache returns a folder in the user's cache, locked against other tests
// and other processes.
func lockCache(t testing.TB, name string, key []byte) (dir string, unlock func()) {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	sum := sha256.Sum256(key)
	dir = filepath.Join(cache, "truce-live", fmt.Sprintf("%s-%x", name, sum[:6]))
	require.NoError(t, os.MkdirAll(dir, 0o755))
	lock, err := os.Create(filepath.Join(dir, "lock"))
	require.NoError(t, err)
	require.NoError(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	return dir, func() { _ = lock.Close() }
}

// run runs a program to its end and returns its output, trimmed.
func run(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	return strings.TrimSpace(string(output(t, cmd)))
}

func output(t testing.TB, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", cmd, &stderr)
	return stdout
}
