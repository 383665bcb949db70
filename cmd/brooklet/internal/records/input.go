package records

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
)

const (
	// maxEntryBytes limits a line, or one element of a JSON file.
	maxEntryBytes = 16 << 20
	// sampleBytes is how much of the input's start may be looked at to tell its layout.
	sampleBytes = 256 << 10
)

var (
	errTooLong = fmt.Errorf("an entry is longer than %d MiB", maxEntryBytes>>20)
	errNotUTF8 = errors.New("the text is not UTF-8: save it as UTF-8, or name its encoding, as in --encoding euc-kr or --encoding windows-1252")
)

// Input is text to make records of.
type Input struct {
	Name string    // of the file, whose extension may tell the layout
	Text io.Reader // UTF-8
	// Layout is json, jsonl, csv or text. If empty, the name or the first line tells.
	Layout string
	// DecimalComma reads 12,5 in a CSV file as 12.5.
	DecimalComma bool
}

// entry is one JSON value of the input, or why it is none. It is borrowed until the next one is read.
type entry struct {
	line int
	// ordinal counts the entries of a JSON file, where several may share a line. Elsewhere it is 0.
	ordinal int
	json    []byte
	err     error
	last    bool // nothing can be read after err
}

// place is the number by which a summary names the entry.
func (e entry) place() int { return cmp.Or(e.ordinal, e.line) }

func (e entry) where(file string) string {
	if e.ordinal > 0 {
		return fmt.Sprintf("%s:%d: entry %d", file, e.line, e.ordinal)
	}
	return fmt.Sprintf("%s:%d", file, e.line)
}

// open returns the text with LF line ends, and its layout. It reads no further than it must, as a person may be typing.
func (in Input) open() (text *bufio.Reader, layout string) {
	text = bufio.NewReaderSize(in.Text, sampleBytes)
	first, whole := firstLine(text)
	if !whole && bytes.ContainsRune(first, '\r') {
		text = bufio.NewReaderSize(crToLF{text}, sampleBytes)
		first, _ = firstLine(text)
	}
	return text, in.layout(first)
}

// crToLF reads text whose lines end in CR alone, as Excel for Mac can save it.
type crToLF struct{ text io.Reader }

func (r crToLF) Read(p []byte) (int, error) {
	n, err := r.text.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n"))), err
}

func (in Input) layout(first []byte) string {
	if in.Layout != "" {
		return in.Layout
	}
	extension := strings.ToLower(filepath.Ext(in.Name))
	switch {
	case extension == ".csv", extension == ".tsv":
		return "csv"
	case string(bytes.TrimSpace(first)) == "[":
		return "json"
	case extension == ".jsonl", extension == ".ndjson":
		return "jsonl"
	case bytes.HasPrefix(first, []byte("{")) && jx.Valid(first):
		return "jsonl"
	case bytes.HasPrefix(first, []byte("{")), bytes.HasPrefix(first, []byte("[")), extension == ".json":
		return "json"
	case bytes.ContainsAny(first, csvSeparators):
		return "csv"
	}
	return "text"
}

// firstLine peeks at the first line that is not blank.
func firstLine(text *bufio.Reader) (line []byte, whole bool) {
	for {
		_, err := text.Peek(text.Buffered() + 1)
		start, _ := text.Peek(text.Buffered())
		if line, _, whole := bytes.Cut(bytes.TrimLeft(start, " \t\r\n"), []byte("\n")); whole || err != nil {
			return line, whole
		}
	}
}

// lines gives each line that is not blank: as the JSON that it is, or else as a string.
func lines(text io.Reader, areJSON bool) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		scanner := bufio.NewScanner(text)
		scanner.Buffer(make([]byte, sampleBytes), maxEntryBytes)
		var quoted []byte
		number := 1
		for ; scanner.Scan(); number++ {
			e := entry{line: number, json: bytes.TrimSpace(scanner.Bytes())}
			switch {
			case len(e.json) == 0:
				continue
			case !utf8.Valid(e.json):
				e.err = errNotUTF8
			case !areJSON:
				quoted = jsonrow.AppendString(quoted[:0], scanner.Text())
				e.json = quoted
			case !jx.Valid(e.json):
				e.json, e.err = jsonrow.Compact(nil, e.json) // which says what is wrong
			}
			if !yield(e) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(entry{line: number, err: errTooLong, last: true})
		} else if err != nil {
			yield(entry{line: number, err: err, last: true})
		}
	}
}

// document reads JSON values that follow one another. An array among them gives its elements.
type document struct {
	text    io.Reader
	decoder *json.Decoder
	// unplaced is what the decoder has read beyond offset, which is on this line.
	unplaced bytes.Buffer
	offset   int64
	line     int
	count    int // of the entries so far
}

func (d *document) Read(p []byte) (int, error) {
	if d.unplaced.Len() > maxEntryBytes {
		return 0, errTooLong
	}
	n, err := d.text.Read(p)
	d.unplaced.Write(p[:n])
	return n, err
}

// lineAt moves on to an offset, and returns its line.
func (d *document) lineAt(offset int64) int {
	d.line += bytes.Count(d.unplaced.Next(int(offset-d.offset)), []byte("\n"))
	d.offset = offset
	return d.line
}

func elements(text io.Reader) iter.Seq[entry] {
	return func(yield func(entry) bool) {
		d := &document{text: text, line: 1}
		d.decoder = json.NewDecoder(d)
		for inArray := false; ; {
			var value json.RawMessage
			var err error
			more := d.decoder.More()
			d.lineAt(d.decoder.InputOffset())
			if !more || !inArray && bytes.HasPrefix(bytes.TrimLeft(d.unplaced.Bytes(), " \t\r\n"), []byte("[")) {
				if _, err = d.decoder.Token(); err == io.EOF && !inArray {
					return
				}
				inArray = !inArray
			} else {
				err = d.decoder.Decode(&value)
			}
			if err != nil {
				yield(d.failure(err))
				return
			}
			if value != nil && !yield(d.entry(value)) {
				return
			}
		}
	}
}

func (d *document) entry(value []byte) entry {
	d.count++
	e := entry{line: d.lineAt(d.decoder.InputOffset() - int64(len(value))), ordinal: d.count, err: errNotUTF8}
	if utf8.Valid(value) {
		e.json, e.err = jsonrow.Compact(nil, value)
	}
	return e
}

// failure names the line where the broken value begins, and the line of the fault if that is another.
func (d *document) failure(err error) entry {
	rest := bytes.TrimLeft(d.unplaced.Bytes(), ", \t\r\n")
	e := entry{line: d.lineAt(d.offset + int64(d.unplaced.Len()-len(rest))), ordinal: d.count + 1, err: err, last: true}
	if _, isSyntax := errors.AsType[*json.SyntaxError](err); isSyntax {
		e.err = fmt.Errorf("this is not JSON: %w", err)
		inner, inValue := errors.AsType[*json.SyntaxError](json.NewDecoder(bytes.NewReader(rest)).Decode(new(json.RawMessage)))
		if inValue && inner.Error() == err.Error() {
			if below := bytes.Count(rest[:max(inner.Offset-1, 0)], []byte("\n")); below > 0 {
				e.err = fmt.Errorf("%w, at line %d", e.err, e.line+below)
			}
		}
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		e.err = errors.New("the JSON ends before its last bracket")
	}
	return e
}
