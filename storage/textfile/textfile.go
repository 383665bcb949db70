// Package textfile reads text as editors save it: in UTF-8, or in the UTF-16 that a byte order
// mark announces. What it returns has no such mark, and is otherwise unchanged if it was not UTF-16.
package textfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes limits a script, a test or a file of settings, each of which is read whole.
const MaxBytes = 64 << 20

// Reader returns the text of r.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Read returns the text of a file of at most MaxBytes.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadAll(path, file, MaxBytes)
}

// ReadAll returns the text of r, which errors call name. A file over the limit is refused unread.
func ReadAll(name string, r io.Reader, limit int64) ([]byte, error) {
	tooLong := fmt.Errorf("%s is over the limit of %d bytes: split it into several files", name, limit)
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, tooLong
		}
	}
	text, err := io.ReadAll(io.LimitReader(Reader(r), limit+1))
	if int64(len(text)) > limit {
		return nil, tooLong
	}
	return text, err
}
