package rest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner"
)

// query serves /query, where plain JSON means the v1 layout.
func (h *handler) query(w http.ResponseWriter, r *http.Request) error {
	media, err := negotiate(r, mediaJSON, mediaV1, mediaDelimited, mediaProtobuf)
	if err != nil {
		return err
	}
	if media == mediaJSON {
		return h.stream(w, r, "ksql", media, mediaV1)
	}
	return h.stream(w, r, "ksql", media, media)
}

func (h *handler) queryStream(w http.ResponseWriter, r *http.Request) error {
	media, err := negotiate(r, mediaDelimited, mediaJSON, mediaV1, mediaProtobuf)
	if err != nil {
		return err
	}
	return h.stream(w, r, "sql", media, media)
}

// stream starts the query in the request's field, and replies in the layout of the media type shape.
func (h *handler) stream(w http.ResponseWriter, r *http.Request, field, media, shape string) error {
	session, script, err := h.readStatements(w, r, field)
	if err != nil {
		return err
	}
	rows, err := session.Query(r.Context(), script)
	if err != nil {
		return err
	}
	defer rows.Close()
	layout, err := h.layout(rows, shape)
	if err != nil {
		return err
	}
	if rows.Kind == joiner.Print {
		media = "text/plain; charset=utf-8"
	}
	w.Header().Set("Content-Type", media)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	send(r.Context(), newFlusher(w), rows, layout, r.ProtoMajor == 2 && shape == mediaDelimited && !ignoresFrames(r.UserAgent()))
	return nil
}

// ignoresFrames reports whether a client is known to read a reply as a stream of bytes. Any other gets an
// HTTP/2 frame for each row, at a tenth of the speed: npm's ksqldb-client parses each frame as one value.
func ignoresFrames(userAgent string) bool {
	return slices.ContainsFunc([]string{"ksqlDB Java Client", "Go-http-client/", "curl/"}, func(name string) bool { return strings.HasPrefix(userAgent, name) })
}

// send writes rows until they end or the client goes.
func send(ctx context.Context, out *flusher, rows *joiner.Rows, layout layout, framePerRow bool) {
	out.pending = layout.begin(out.pending)
	// A reply that is complete from the start goes in one piece.
	whole := rows.Ready() && !framePerRow
	var failure error
	for failure == nil && (whole || out.flush()) {
		var batch []joiner.Row
		batch, failure = rows.Next(ctx)
		for i := 0; i < len(batch) && failure == nil; i++ {
			out.pending, failure = layout.row(out.pending, batch[i])
			if framePerRow && !out.flush() {
				return
			}
		}
	}
	if errors.Is(failure, io.EOF) {
		failure = nil
	}
	out.pending = layout.end(out.pending, failure)
	_, _ = out.w.Write(out.pending) // net/http flushes when the handler returns
}

// flusher sends a streamed reply in pieces of the writer's choosing.
type flusher struct {
	w          http.ResponseWriter
	controller *http.ResponseController
	pending    []byte
}

func newFlusher(w http.ResponseWriter) *flusher {
	return &flusher{w: w, controller: http.NewResponseController(w), pending: make([]byte, 0, 512)}
}

// flush sends what is pending, and reports whether the client is still there.
func (f *flusher) flush() bool {
	_, err := f.w.Write(f.pending)
	f.pending = f.pending[:0]
	return err == nil && f.controller.Flush() == nil
}
