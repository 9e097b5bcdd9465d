//go:build unix

package manifest

import "syscall"

// readSmall reads a whole file into buffer, and reports whether it could. For
// files of a few hundred bytes, package os takes twice as long.
func readSmall(file string, buffer []byte) (data []byte, ok bool) {
	fd, err := syscall.Open(file, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer syscall.Close(fd)
	for size := 0; size < len(buffer); {
		n, err := syscall.Read(fd, buffer[size:])
		if n <= 0 {
			return buffer[:size], err == nil
		}
		size += n
	}
	return nil, false
}
