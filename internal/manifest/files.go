package manifest

import (
	"io"
	"os"
	"path/filepath"
	"syscall"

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
func ReadFile(file string, opts Options) ([]Object, error) { return readFile(file, os.O_RDONLY, opts) }

func readFile(file string, flags int, opts Options) ([]Object, error) {
	file = Relative(file)
	data, err := readBytes(file, flags)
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

// ReadFiles reads regular files on all cores and returns them in the order given.
func ReadFiles(paths []string, opts Options) []File {
	files := make([]File, len(paths))
	parallel.Each(len(paths), func(i int) {
		files[i].Path = paths[i]
		// The flag means nothing to a regular file, but spares Go four system calls.
		files[i].Objects, files[i].Err = readFile(paths[i], os.O_RDONLY|syscall.O_NONBLOCK, opts)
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
