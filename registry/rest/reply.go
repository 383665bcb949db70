package rest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry"
)

// schemaText is written as it is.
type schemaText string

// entryReply is an entry with the fields that a route shows.
type entryReply struct {
	registry.Entry
	hideID bool
	isNew  bool // Confluent's registry has no time for it yet
	maxID  *int
}

// present shows an entry as the format and referenceFormat parameters ask.
func (h *handler) present(c *call, entry registry.Entry, err error) (*entryReply, error) {
	if err != nil {
		return nil, err
	}
	c.entry = entryReply{Entry: entry}
	reply := &c.entry
	if c.query.Get("referenceFormat") == "qualified" {
		reply.References = slices.Clone(reply.References)
		for i, ref := range reply.References {
			reply.References[i].Subject = ref.Target(entry.Subject).Subject
		}
	}
	reply.Text, err = h.registry.Render(entry, c.query.Get("format"))
	return reply, err
}

// encode is by hand, since nearly every request ends here.
func (r *entryReply) encode(w *jx.Writer) {
	text := func(s string) { w.Buf = append(w.Buf, s...) }
	number := func(before string, n int64) { w.Buf = strconv.AppendInt(append(w.Buf, before...), n, 10) }
	nested := func(before string, value any) {
		w.Buf = append(append(w.Buf, before...), registry.CompactJSON(value)...)
	}
	text("{")
	if r.Subject != "" {
		text(`"subject":`)
		w.Str(r.Subject)
		text(",")
	}
	if r.Version != 0 {
		number(`"version":`, int64(r.Version))
		text(",")
	}
	if !r.hideID {
		number(`"id":`, int64(r.ID))
		text(",")
	}
	text(`"guid":"`)
	w.Buf = r.GUID.Append(w.Buf)
	text(`","schemaType":`)
	w.Str(r.Type)
	if len(r.References) > 0 {
		nested(`,"references":`, r.References)
	}
	if r.Metadata != nil {
		nested(`,"metadata":`, r.Metadata)
	}
	if r.RuleSet != nil {
		nested(`,"ruleSet":`, r.RuleSet)
	}
	text(`,"schema":`)
	text(r.QuotedText())
	if r.maxID != nil {
		number(`,"maxId":`, int64(*r.maxID))
	}
	if !r.isNew {
		number(`,"ts":`, r.Timestamp)
		text(`,"deleted":`)
		w.Bool(r.Deleted)
	}
	text("}")
}

// unchunkedBytes is the size up to which net/http works out a body's length by itself.
const unchunkedBytes = 2048

func (c *call) reply(status int, v any) {
	var body []byte
	switch v := v.(type) {
	case nil:
		c.WriteHeader(http.StatusNoContent)
		return
	case schemaText:
		body = []byte(v)
	case *entryReply:
		w := jx.GetWriter()
		defer jx.PutWriter(w)
		v.encode(w)
		body = w.Buf
	default:
		body = registry.CompactJSON(v)
	}
	c.Header()["Content-Type"] = []string{c.replyType}
	if len(body) > unchunkedBytes {
		c.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	if status != http.StatusOK {
		c.WriteHeader(status)
	}
	_, _ = c.Write(body) // it fails only if the client has left
}

func (c *call) fail(err error) {
	code := cmp.Or(registry.CodeOf(err), http.StatusInternalServerError)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		code, err = http.StatusRequestEntityTooLarge, fmt.Errorf("the body is over the limit of %d bytes: split the schema, and use references", MaxBodyBytes)
	}
	c.reply(code.Status(), &registry.Error{Code: code, Message: err.Error()})
}

// statusError is a failure that has no code of its own, and so carries its HTTP status.
func statusError(status int, format string, args ...any) error {
	return &registry.Error{Code: registry.Code(status), Message: fmt.Sprintf(format, args...)}
}
