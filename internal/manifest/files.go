package manifest

import (
	"io"
	"os"
	"path/filepath"
	"sync"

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

var smallBuffers = sync.Pool{New: func() any { return new([smallFileSize]byte) }}

// ReadFiles reads regular files on all cores and returns them in the order given.
func ReadFiles(paths []string, opts Options) []File {
	files := make([]File, len(paths))
	parallel.Each(len(paths), func(i int) {
		files[i].Path = paths[i]
		buffer := smallBuffers.Get().(*[smallFileSize]byte)
		defer smallBuffers.Put(buffer)
		if data, ok := readSmall(paths[i], buffer[:]); ok {
			files[i].Objects, files[i].Err = Parse(Relative(paths[i]), data, opts)
		} else {
			files[i].Objects, files[i].Err = ReadFile(paths[i], opts)
		}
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
