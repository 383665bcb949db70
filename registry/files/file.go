// Package files registers schema files, and finds among them those that each one refers to.
//
// A schema never makes it open a file: it reads the folder that it is given, and matches
// names against what it found there.
package files

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/textfile"
)

// MaxBytes is the limit on a file's size, which leaves room for comments and white space.
const MaxBytes = 4 << 20

// File is a schema as it was saved.
type File struct {
	Path string
	Type string
	Text string

	stem    string // Path without its version and extension
	version int    // from a name such as orders-value.v2.avsc; otherwise 0
	outline outline
}

// Subject returns the file's name without its folder, version and extension.
func (f *File) Subject() string { return filepath.Base(f.stem) }

func typeByExtension(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".avsc":
		return format.Avro
	case ".proto":
		return format.Protobuf
	case ".json":
		return format.JSONSchema
	}
	return ""
}

// Read reads a schema file. With an empty schemaType, the name's extension tells the type.
func Read(path, schemaType string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Decode(path, schemaType, file)
}

// Decode is Read for a file that is already open.
func Decode(path, schemaType string, r io.Reader) (*File, error) {
	text, err := ReadText(path, r, MaxBytes)
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n")) // or a // comment would not end
	f := &File{Path: path, Type: strings.ToUpper(schemaType), Text: string(text), stem: strings.TrimSuffix(path, filepath.Ext(path))}
	if f.Type == "" {
		f.Type = typeByExtension(path)
		if f.Type != format.Protobuf && isNamedAvro(text) {
			f.Type = format.Avro
		}
	}
	if f.Type == "" {
		return nil, fmt.Errorf("the type of %s is unknown: end its name in .avsc, .proto or .json, or state the type", path)
	}
	if match := versionSuffix.FindStringSubmatch(f.stem); match != nil {
		f.stem = strings.TrimSuffix(f.stem, match[0])
		f.version, _ = strconv.Atoi(match[1])
	}
	f.outline = outlineOf(f.Type, text)
	return f, nil
}

var versionSuffix = regexp.MustCompile(`\.[vV](\d{1,9})$`)

// ReadText returns a file's content as UTF-8. It must not be empty, nor longer than limit.
func ReadText(path string, r io.Reader, limit int64) ([]byte, error) {
	text, err := textfile.ReadAll(path, r, limit)
	switch {
	case err != nil:
		return nil, err
	case !utf8.Valid(text):
		return nil, fmt.Errorf("%s is not UTF-8 text: save it as UTF-8", path)
	case len(bytes.TrimSpace(text)) == 0:
		return nil, fmt.Errorf("%s is empty", path)
	}
	return text, nil
}

// Blame puts a file's path before a registry's refusal of it, if there is one.
func Blame(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, registry.Explain(err))
}
