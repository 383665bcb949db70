package rest

import (
	"encoding/base64"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// layout is one shape of a query's reply. Each method appends to dst.
type layout interface {
	begin(dst []byte) []byte
	row(dst []byte, r joiner.Row) ([]byte, error)
	end(dst []byte, failure error) []byte
}

func (h *handler) layout(rows *joiner.Rows, shape string) (layout, error) {
	switch {
	case rows.Kind == joiner.Print:
		return textLayout{}, nil
	case shape == mediaV1:
		return &v1Layout{rows: rows}, nil
	case shape == mediaProtobuf:
		return protobufLayout(h.engine.Codecs(), rows)
	}
	return &itemLayout{rows, framing{array: shape == mediaJSON}}, nil
}

// textLayout is PRINT's: a line for each row.
type textLayout struct{}

func (textLayout) begin(dst []byte) []byte { return dst }

func (textLayout) row(dst []byte, r joiner.Row) ([]byte, error) {
	return append(append(dst, r.Values[0].Text()...), '\n'), nil
}

func (textLayout) end(dst []byte, failure error) []byte {
	if failure == nil {
		return dst
	}
	return append(dst, failure.Error()+"\n"...)
}

// framing puts JSON items on lines of their own, or into one array.
type framing struct {
	array   bool
	started bool
}

func (f *framing) open(dst []byte) []byte {
	switch {
	case f.array && f.started:
		return append(dst, ',')
	case f.array:
		f.started = true
		return append(dst, '[')
	}
	return dst
}

func (f *framing) close(dst []byte) []byte {
	if f.array {
		return dst
	}
	return append(dst, '\n')
}

func (f *framing) item(dst []byte, value any) []byte {
	return f.close(append(f.open(dst), marshal(value)...))
}

func (f *framing) finish(dst []byte) []byte {
	switch {
	case f.array && f.started:
		return append(dst, ']')
	case f.array:
		return append(dst, "[]"...)
	}
	return dst
}

// itemLayout is /query-stream's: the columns, then an array for each row. It has no tombstones.
type itemLayout struct {
	rows *joiner.Rows
	framing
}

func (l *itemLayout) begin(dst []byte) []byte {
	return l.item(dst, struct {
		QueryID     string   `json:"queryId"`
		ColumnNames []string `json:"columnNames"`
		ColumnTypes []string `json:"columnTypes"`
	}{
		l.rows.ID,
		lists.Map(l.rows.Columns, func(c joiner.Column) string { return c.Name }),
		lists.Map(l.rows.Columns, func(c joiner.Column) string { return c.Type.String() }),
	})
}

func (l *itemLayout) row(dst []byte, r joiner.Row) ([]byte, error) {
	if r.Tombstone {
		return dst, nil
	}
	return l.close(appendRow(l.open(dst), l.rows.Columns, r.Values)), nil
}

func (l *itemLayout) end(dst []byte, failure error) []byte {
	if failure != nil {
		dst = l.item(dst, asError(failure))
	}
	return l.finish(dst)
}

// v1Layout is /query's: an array with one element to a line, and the brackets on the first and last.
type v1Layout struct {
	rows *joiner.Rows
	// protoSchema and encoder are set when rows go as Protobuf.
	protoSchema string
	encoder     serde.Encoder
	message     []byte
}

type v1Header struct {
	QueryID     string `json:"queryId"`
	Schema      string `json:"schema"`
	ProtoSchema string `json:"protoSchema,omitempty"`
}

func protobufLayout(codecs *serde.Codecs, rows *joiner.Rows) (layout, error) {
	fields := lists.Map(rows.Columns, func(c joiner.Column) row.Field { return c.Field })
	spec := serde.Spec{Format: serde.ProtobufNoSR, Columns: fields, Wrapped: true}
	schema, err := codecs.Generate(spec)
	if err != nil {
		return nil, errorf(codeNotAcceptable, "these rows cannot be sent as Protobuf: %v", err)
	}
	encoder, err := codecs.NewEncoder(spec)
	return &v1Layout{rows: rows, protoSchema: schema, encoder: encoder}, err
}

func (l *v1Layout) begin(dst []byte) []byte {
	columns := lists.Map(l.rows.Columns, func(c joiner.Column) string {
		if c.Key {
			return c.Field.String() + " KEY"
		}
		return c.Field.String()
	})
	header := v1Header{l.rows.ID, strings.Join(columns, ", "), l.protoSchema}
	return l.closeElement(append(append(dst, '['), marshal(struct {
		Header v1Header `json:"header"`
	}{header})...))
}

// A table pull has no last element to close the array on, so its separators go before the
// elements. Elsewhere they follow at once, or a client that reads lines would lag by a row.
func (l *v1Layout) openElement(dst []byte) []byte {
	if l.rows.Kind == joiner.TablePull {
		return append(dst, ",\n"...)
	}
	return dst
}

func (l *v1Layout) closeElement(dst []byte) []byte {
	if l.rows.Kind == joiner.TablePull {
		return dst
	}
	return append(dst, ",\n"...)
}

func (l *v1Layout) row(dst []byte, r joiner.Row) ([]byte, error) {
	if l.encoder == nil {
		dst = appendRow(append(l.openElement(dst), `{"row":{"columns":`...), l.rows.Columns, r.Values)
	} else {
		var err error
		if l.message, _, err = l.encoder.Append(l.message[:0], r.Values); err != nil {
			return dst, err
		}
		dst = append(l.openElement(dst), `{"row":{"protobufBytes":"`...)
		dst = append(base64.StdEncoding.AppendEncode(dst, l.message), '"')
	}
	if r.Tombstone {
		dst = append(dst, `,"tombstone":true`...)
	}
	return l.closeElement(append(dst, "}}"...)), nil
}

func (l *v1Layout) end(dst []byte, failure error) []byte {
	switch {
	case failure != nil:
		dst = append(l.openElement(dst), marshal(object{"errorMessage": asError(failure)})...)
	case l.rows.Kind == joiner.TablePull:
	case l.rows.LimitReached():
		dst = append(dst, `{"finalMessage":"Limit Reached"}`...)
	default:
		dst = append(dst, `{"finalMessage":"Query Completed"}`...)
	}
	return append(dst, "]\n"...)
}
