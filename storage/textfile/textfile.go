// Package textfile reads text as editors save it: in UTF-8, or in the UTF-16 that a byte order
// mark announces. What it returns has no such mark, and is otherwise unchanged if it was not UTF-16.
package textfile

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader returns the text of r.
func Reader(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Read returns the text of a file.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(Reader(file))
}
