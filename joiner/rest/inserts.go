package rest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// insertBatchBytes is how much of the request is read, and so written to the topic, at a time.
const insertBatchBytes = 128 << 10

type acknowledgement struct {
	Status   string `json:"status"`
	Sequence int64  `json:"seq"`
	Code     int    `json:"error_code,omitempty"`
	Message  string `json:"message,omitempty"`
}

// insertsStream writes each line of the request as a row, and acknowledges it while the request is still open.
func (h *handler) insertsStream(w http.ResponseWriter, r *http.Request) error {
	// net/http does not upgrade a connection, but for a client that offers to, it can do what HTTP/2 is needed for.
	if r.ProtoMajor < 2 && (r.Header.Get("Upgrade") != "h2c" || http.NewResponseController(w).EnableFullDuplex() != nil) {
		return errorf(codeNeedsHTTP2, "/inserts-stream needs HTTP/2: with curl, add --http2")
	}
	media, err := negotiate(r, mediaDelimited, mediaJSON)
	if err != nil {
		return err
	}
	body := &hookedReader{Reader: r.Body}
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, insertBatchBytes), MaxBodyBytes)
	var first struct{ Target string }
	if !lines.Scan() || json.Unmarshal(withoutBOM(lines.Bytes()), &first) != nil || first.Target == "" {
		return errorf(codeBadRequest, `the first line must name a stream or table, as in {"target": "orders"}`)
	}
	inserter, err := h.engine.NewInserter(r.Context(), foldName(first.Target))
	if err != nil {
		return err
	}

	w.Header().Set("Content-Type", media)
	stream := insertStream{inserter: inserter, target: inserter.Target(), out: newFlusher(w), items: framing{array: media == mediaJSON}}
	body.beforeRead = func() error { return stream.commit(r.Context()) }
	stream.run(r.Context(), lines)
	return nil
}

// hookedReader lets the rows that have arrived be written together, just before the wait for more.
type hookedReader struct {
	io.Reader
	beforeRead func() error
}

func (r *hookedReader) Read(p []byte) (int, error) {
	if r.beforeRead != nil {
		if err := r.beforeRead(); err != nil {
			return 0, err
		}
	}
	return r.Reader.Read(p)
}

type insertStream struct {
	inserter *joiner.Inserter
	target   joiner.Source
	out      *flusher
	items    framing
	// Rows before acknowledged are written; those from there to added wait in the inserter.
	acknowledged, added int64
	failure             error // of a write
}

func (s *insertStream) run(ctx context.Context, lines *bufio.Scanner) {
	var err error
	for err == nil && lines.Scan() && lines.Err() == nil {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			err = s.add(line)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		err = errorf(codeTooLarge, "the row is larger than %d MiB", MaxBodyBytes>>20)
	}
	if err = cmp.Or(s.commit(ctx), err, lines.Err()); err != nil {
		s.out.pending = s.items.item(s.out.pending, acknowledgement{"error", s.acknowledged, asError(err).Code, err.Error()})
	}
	s.out.pending = s.items.finish(s.out.pending)
	s.out.flush()
}

func (s *insertStream) add(line []byte) error {
	values, err := readColumns(s.target, line)
	if err != nil {
		return errorf(codeBadRequest, "%v", err)
	}
	if err := s.inserter.Add(values); err != nil {
		return err
	}
	s.added++
	return nil
}

// commit writes and acknowledges the rows that wait.
func (s *insertStream) commit(ctx context.Context) error {
	if s.failure = cmp.Or(s.failure, s.inserter.Flush(ctx)); s.failure != nil {
		return s.failure
	}
	for ; s.acknowledged < s.added; s.acknowledged++ {
		s.out.pending = s.items.item(s.out.pending, acknowledgement{Status: "ok", Sequence: s.acknowledged})
	}
	s.out.flush() // if the client has gone, the next read fails
	return nil
}

func readColumns(target joiner.Source, line []byte) (map[string]row.Value, error) {
	if !jx.Valid(line) || line[0] != '{' {
		return nil, errors.New("the row is not a JSON object on one line")
	}
	fields := lists.Map(target.Columns, func(c joiner.Column) row.Field { return c.Field })
	values := map[string]row.Value{}
	err := readFields(jx.DecodeBytes(line), fields, func(i int, v row.Value) { values[fields[i].Name] = v })
	if err != nil {
		return nil, err
	}
	for _, column := range target.Key.Columns {
		if values[column.Name].IsNull() {
			return nil, fmt.Errorf("the row has no value for the key column %s", column.Name)
		}
	}
	return values, nil
}

// foldName upper-cases a name unless it is in back quotes or double quotes.
func foldName(name string) string {
	if last := len(name) - 1; last > 0 && name[0] == name[last] && strings.Contains("`\"", name[:1]) {
		return name[1:last]
	}
	return strings.ToUpper(name)
}
