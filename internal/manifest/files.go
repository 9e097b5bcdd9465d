package manifest

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/truce-gitops/truce/internal/parallel"
)

// Read returns the objects in a stream; file names it in positions.
func Read(file string, r io.Reader, opts Options) ([]Object, error) {
	data, err := ReadStream(file, r)
	if err != nil {
		return nil, err
	}
	return Parse(file, data, opts)
}

// ReadFile returns the objects in a file.
func ReadFile(file string, opts Options) ([]Object, error) {
	file = Relative(file)
	data, err := ReadBytes(file)
	if err != nil {
		return nil, err
	}
	return Parse(file, data, opts)
}

// File is the outcome of reading one file: its objects, or an *Error.
type File struct {
	Path    string
	Objects []Object
	Err     error
}

// ReadFiles reads files on all cores and returns them in the order given.
func ReadFiles(paths []string, opts Options) []File {
	files := make([]File, len(paths))
	parallel.Each(len(paths), func(i int) {
		files[i].Path = paths[i]
		files[i].Objects, files[i].Err = ReadFile(paths[i], opts)
	})
	return files
}

// Relative returns path relative to the working directory, where possible.
func Relative(path string) string {
	if !filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	if dir, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil {
			return relative
		}
	}
	return path
}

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
	err = f.visit(Relative(dir), resolved, fs.ModeDir)
	for i := 0; err == nil && i < len(f.links); i++ {
		err = f.follow(f.links[i])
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
	return filepath.EvalSymlinks(path)
}

type finder struct {
	files, links []string
	// seen holds resolved paths.
	seen map[string]bool
}

func (f *finder) visit(path, resolved string, kind fs.FileMode) error {
	switch {
	case kind&fs.ModeSymlink != 0:
		f.links = append(f.links, path)
	case f.seen[resolved]:
	case kind.IsDir():
		f.seen[resolved] = true
		return f.list(path, resolved)
	case kind.IsRegular() && HasExtension(path):
		f.seen[resolved] = true
		f.files = append(f.files, path)
	}
	return nil
}

func (f *finder) list(dir, resolved string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return FileError(dir, err)
	}
	for _, entry := range entries {
		name := entry.Name()
		if name == ".git" || name == "node_modules" {
			continue
		}
		if err := f.visit(filepath.Join(dir, name), filepath.Join(resolved, name), entry.Type()); err != nil {
			return err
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
		return nil //nolint:nilerr // A broken link to anything else hides no manifest.
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return FileError(link, err)
	}
	return f.visit(link, resolved, info.Mode().Type())
}
