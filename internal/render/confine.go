package render

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/internal/manifest"
)

// ErrOutside is the cause when a path or link leads out of Options.Roots.
var ErrOutside = errors.New("is outside the repository")

// Confine returns path as an absolute path with no symbolic links in it, or an
// error if it does not exist or lies outside the roots.
func (r *Renderer) Confine(path string) (string, error) {
	resolved, err := r.resolve(path)
	if err != nil {
		return "", manifest.FileError(manifest.Relative(path), err)
	}
	if !slices.ContainsFunc(r.roots, func(root string) bool { return within(root, resolved) }) {
		return "", manifest.FileError(manifest.Relative(path), ErrOutside)
	}
	return resolved, nil
}

// resolve is manifest.Resolve with one system call for each new path.
func (r *Renderer) resolve(path string) (string, error) {
	return r.resolved.get(path, func() (string, error) {
		dir := filepath.Dir(path)
		if dir == path || !filepath.IsAbs(path) || filepath.Clean(path) != path {
			return manifest.Resolve(path)
		}
		dir, err := r.resolve(dir)
		if err != nil {
			return "", err
		}
		resolved := filepath.Join(dir, filepath.Base(path))
		info, err := os.Lstat(resolved)
		if err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			return filepath.EvalSymlinks(resolved)
		}
		return resolved, err
	})
}

// ReadFile returns the bytes of a regular file inside the roots.
func (r *Renderer) ReadFile(path string) ([]byte, error) {
	resolved, err := r.Confine(path)
	if err != nil {
		return nil, err
	}
	if data, ok := r.opts.Overlay[resolved]; ok {
		return data, nil
	}
	if info, err := os.Stat(resolved); err == nil && !info.Mode().IsRegular() {
		return nil, manifest.Errorf(fileAt(path), "not a regular file")
	}
	return manifest.ReadBytes(manifest.Relative(resolved))
}

func within(dir, path string) bool {
	const separator = string(filepath.Separator)
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}

func fileAt(path string) manifest.Position {
	return manifest.Position{File: manifest.Relative(path)}
}

// join returns the file that entry names from dir.
func join(dir, entry string) string {
	if filepath.IsAbs(entry) {
		return filepath.Clean(entry)
	}
	return filepath.Join(dir, entry)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// inputSet collects Result.Inputs as resolved paths.
type inputSet map[string]bool

func (s inputSet) sorted() []string {
	paths := make([]string, 0, len(s))
	dir, _ := os.Getwd() // Without it, the paths stay absolute.
	for path := range s {
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return paths
}
