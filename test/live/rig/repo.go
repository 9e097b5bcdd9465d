package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A Repo is a Git repository with a working tree, on the branch main.
type Repo struct {
	Dir string
}

func (c *Cluster) newRepo(t testing.TB, name string) Repo {
	t.Helper()
	repo := Repo{Dir: filepath.Join(c.dir, "repos", name)}
	// The remote tells truce that apps which name this URL read these files.
	writeFile(t, repo.Path(".git/config"), []byte("[remote \"origin\"]\n\turl = "+repo.URL()+"\n"))
	repo.Git(t, "init", "--quiet", "--template=", "--initial-branch=main")
	return repo
}

// URL is where the engines fetch the repository from.
func (r Repo) URL() string { return "file://" + r.Dir }

// Path returns the absolute path of a file in the working tree.
func (r Repo) Path(file string) string { return filepath.Join(r.Dir, file) }

// WriteFile writes a file in the working tree, and creates its folder.
func (r Repo) WriteFile(t testing.TB, file, content string) {
	t.Helper()
	writeFile(t, r.Path(file), []byte(content))
}

// Read decodes a file in the working tree.
func (r Repo) Read(t testing.TB, file string) []*unstructured.Unstructured {
	t.Helper()
	return ParseFile(t, r.Path(file))
}

// Edit changes each object of a file in the working tree.
func (r Repo) Edit(t testing.TB, file string, change func(*unstructured.Unstructured)) {
	t.Helper()
	objects := r.Read(t, file)
	for _, object := range objects {
		change(object)
	}
	r.WriteFile(t, file, Marshal(t, objects...))
}

// Commit commits the whole working tree, changed or not, and returns the
// revision.
func (r Repo) Commit(t testing.TB, message string) string {
	t.Helper()
	r.Git(t, "add", "--all")
	r.Git(t, "-c", "user.name=rig", "-c", "user.email=rig@example.com", "-c", "maintenance.auto=false",
		"commit", "--quiet", "--allow-empty", "--message", message)
	return r.Head(t)
}

// Head returns the revision of the last commit.
func (r Repo) Head(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(string(r.Git(t, "rev-parse", "HEAD")))
}

// Git runs git, with none of the user's configuration, and returns its output.
func (r Repo) Git(t testing.TB, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir = r.Dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return output(t, cmd)
}
