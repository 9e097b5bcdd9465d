package manifest

import (
	"bytes"
	"errors"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// ReadBytes returns the bytes of a file, unless it is over MaxFileSize.
func ReadBytes(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, FileError(file, err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, FileError(file, err)
	}
	if info.Size() > MaxFileSize {
		return nil, FileError(file, errTooLarge)
	}
	if !info.Mode().IsRegular() {
		return ReadStream(file, f)
	}
	data := make([]byte, info.Size())
	if _, err := io.ReadFull(f, data); err != nil {
		return nil, FileError(file, err)
	}
	return data, nil
}

// ReadStream returns all of r, unless it is over MaxFileSize.
func ReadStream(file string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if err != nil {
		return nil, FileError(file, err)
	}
	if len(data) > MaxFileSize {
		return nil, FileError(file, errTooLarge)
	}
	return data, nil
}

// Encoding returns the encoding of data. Its decoder drops a byte order mark
// and its encoder writes one back if data had it.
func Encoding(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte(byteOrderMark)):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xFF\xFE\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte("\x00\x00\xFE\xFF")):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte("\xFF\xFE")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xFE\xFF")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	// With no mark, YAML tells UTF-16 by the zero halves of the first letters.
	case len(data) >= 4 && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) >= 4 && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF8
}

// DecodeText returns data as UTF-8 with no byte order mark. Line ends stay as
// they are. The result may share memory with data.
func DecodeText(file string, data []byte) ([]byte, error) {
	if len(data) > MaxFileSize {
		return nil, FileError(file, errTooLarge)
	}
	if enc := Encoding(data); enc != unicode.UTF8 && enc != unicode.UTF8BOM {
		var err error
		if data, err = enc.NewDecoder().Bytes(data); err != nil {
			return nil, FileError(file, err)
		}
	}
	data = bytes.TrimLeft(data, byteOrderMark)
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return nil, &Error{Position{file, lineAt(data, at)}, notManifest("holds binary or encrypted data, not text")}
	}
	if !utf8.Valid(data) {
		cause := errors.New("not valid UTF-8: save the file as UTF-8")
		if !bytes.Contains(data, []byte("apiVersion")) {
			cause = notManifest(cause.Error())
		}
		return nil, &Error{Position{file, lineAt(data, firstInvalid(data))}, cause}
	}
	return data, nil
}

func firstInvalid(text []byte) int {
	at := 0
	for {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:offset], []byte{'\n'})
}
