package manifest

import (
	"errors"
	"fmt"
	"io/fs"
)

// ErrNotManifest matches the errors of files that were evidently never meant
// to be read as manifests: templates, binary or encrypted files, and broken JSON
// or text in a legacy encoding that does not mention an apiVersion.
var ErrNotManifest = errors.New("not a manifest")

// Error is a fault in a file. Its text never quotes a value from the file.
type Error struct {
	Position
	Cause error
}

// Errorf returns an *Error at the given position.
func Errorf(at Position, format string, args ...any) error {
	return &Error{at, fmt.Errorf(format, args...)}
}

// Error returns "file:line: cause".
func (e *Error) Error() string { return e.String() + ": " + e.Cause.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// FileError returns an error of the file system as an *Error, without the
// name of the system call.
func FileError(file string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{Position{File: file}, err}
}

// notManifest is a cause that matches ErrNotManifest.
type notManifest string

func (n notManifest) Error() string      { return string(n) }
func (notManifest) Is(target error) bool { return target == ErrNotManifest }
