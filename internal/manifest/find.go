package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/internal/parallel"
)

// HasExtension reports whether name ends in .yaml, .yml or .json, in any case.
func HasExtension(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".yaml" || extension == ".yml" || extension == ".json"
}

// Find returns the files under dir that HasExtension accepts, sorted. It
// leaves out .git and node_modules. It follows symbolic links, but lists no
// file or directory twice, and prefers the name that needs no link.
func Find(dir string) ([]string, error) {
	resolved, err := Resolve(dir)
	if err != nil {
		return nil, FileError(dir, err)
	}
	f := finder{seen: map[string]bool{}}
	f.visit(entry{Relative(dir), resolved}, fs.ModeDir)
	err = f.listPending()
	for i := 0; err == nil && i < len(f.links); i++ {
		if err = f.follow(f.links[i]); err == nil {
			err = f.listPending()
		}
	}
	slices.Sort(f.files)
	return f.files, err
}

// Resolve returns path as an absolute path with no symbolic links in it.
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// Not Join: a leading ".." must leave the real directory, not the link to it.
		path = dir + string(filepath.Separator) + path
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		// For a loop, the system's error is in plain words and the library's is not.
		if _, plain := os.Stat(path); plain != nil {
			err = plain
		}
	}
	return resolved, err
}

// entry is a file or directory by the name that was found, and with no links.
type entry struct{ path, resolved string }

type finder struct {
	files, links []string
	pending      []entry
	// seen holds resolved paths.
	seen map[string]bool
}

func (f *finder) visit(e entry, kind fs.FileMode) {
	switch {
	case kind&fs.ModeSymlink != 0:
		f.links = append(f.links, e.path)
	case f.seen[e.resolved]:
	case kind.IsDir():
		f.seen[e.resolved], f.pending = true, append(f.pending, e)
	case kind.IsRegular() && HasExtension(e.path):
		f.seen[e.resolved], f.files = true, append(f.files, e.path)
	}
}

// listPending visits the pending directories and all below them, a level at a time.
func (f *finder) listPending() error {
	for len(f.pending) > 0 {
		dirs := f.pending
		f.pending = nil
		listings, err := parallel.Map(dirs, func(dir entry) ([]fs.DirEntry, error) {
			listing, err := os.ReadDir(dir.path)
			if err != nil {
				return nil, FileError(dir.path, err)
			}
			return listing, nil
		})
		if err != nil {
			return err
		}
		for i, dir := range dirs {
			for _, child := range listings[i] {
				if name := child.Name(); name != ".git" && name != "node_modules" {
					f.visit(entry{filepath.Join(dir.path, name), filepath.Join(dir.resolved, name)}, child.Type())
				}
			}
		}
	}
	return nil
}

func (f *finder) follow(link string) error {
	resolved, err := Resolve(link)
	if err != nil {
		if HasExtension(link) {
			f.files = append(f.files, link) // Reading it will say what is wrong.
		}
		return nil // A broken link to anything else hides no manifest.
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return FileError(link, err)
	}
	f.visit(entry{link, resolved}, info.Mode().Type())
	return nil
}
