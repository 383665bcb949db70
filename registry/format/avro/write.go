package avro

import (
	"errors"
	"fmt"
	"slices"

	hamba "github.com/hamba/avro/v2"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// newOutput returns a writer that keeps what it is given in its Buffer, and cannot fail.
func newOutput() *hamba.Writer { return hamba.NewWriter(nil, 64) }

func writeRaw(out *hamba.Writer, b []byte) { _, _ = out.Write(b) }

// writeFunc writes a value of a column's type as a datum.
type writeFunc func(out *hamba.Writer, v row.Value) error

func (s *schema) NewWriter(shape format.Shape) (format.Writer, error) {
	t := row.StructType(shape.Columns...)
	if !shape.Wrapped {
		t = shape.Columns[0].Type
	}
	write, err := compileWrite(s.root, t, nil)
	if err != nil {
		return nil, err
	}
	return &rowWriter{s, shape.Wrapped, write, newOutput()}, nil
}

type rowWriter struct {
	schema  *schema
	wrapped bool
	write   writeFunc
	out     *hamba.Writer
}

func (w *rowWriter) Append(dst []byte, values row.Row) ([]byte, error) {
	v := row.NewStruct(values)
	if !w.wrapped {
		v = values[0]
	}
	w.out.Reset(nil)
	if err := w.write(w.out, v); err != nil {
		return nil, err
	}
	return append(dst, w.schema.withoutLength(w.out.Buffer())...), nil
}

// compileWrite returns a writer that takes NULL too: as null if n allows, or else as fallback.
func compileWrite(n *node, t row.Type, fallback *value) (writeFunc, error) {
	null, nullErr := encodeNull(n, fallback)
	var branch []byte
	if inner, position := n.optional(); inner != nil {
		n, branch = inner, []byte{byte(2 * position)}
	}
	write, err := compileNotNull(n, t)
	return func(out *hamba.Writer, v row.Value) error {
		if v.IsNull() {
			writeRaw(out, null)
			return nullErr
		}
		writeRaw(out, branch)
		return write(out, v)
	}, err
}

var errRequired = errors.New("it is null or missing, but the schema has neither null nor a default for it")

func encodeNull(n *node, fallback *value) ([]byte, error) {
	switch {
	case n.kind == nullKind:
		return nil, nil
	case n.nullBranch() >= 0:
		out := newOutput()
		out.WriteLong(int64(n.nullBranch()))
		return out.Buffer(), nil
	case fallback == nil:
		return nil, errRequired
	}
	return encodeDefault(n, fallback)
}

// encodeMissing returns the datum of a field that has no column: its default, or else null.
func encodeMissing(f *field) ([]byte, error) {
	if f.fallback != nil {
		return encodeDefault(f.typ, f.fallback)
	}
	return encodeNull(f.typ, nil)
}

func cannotWrite(t row.Type, n *node) error { return fmt.Errorf("%s cannot be written as %s", t, n) }

func compileNotNull(n *node, t row.Type) (writeFunc, error) {
	key, value, isMap := n.entry()
	switch {
	case n.kind == unionKind:
		return compileUnionWrite(n, t)
	case n.kind == recordKind && t.Kind == row.Struct:
		return compileRecordWrite(n, t.Fields)
	case n.kind == arrayKind && t.Kind == row.Array:
		elem, err := compileWrite(n.elem, *t.Elem, nil)
		return func(out *hamba.Writer, v row.Value) error {
			return writeBlock(out, len(v.Items()), func(i int) error { return elem(out, v.Items()[i]) })
		}, err
	case isMap && t.Kind == row.Map:
		return compileMapWrite(key, value, t)
	case n.logical.perMilli != 0 && t.Kind == row.Timestamp:
		return func(out *hamba.Writer, v row.Value) error {
			units := v.Int() * n.logical.perMilli
			if out.WriteLong(units); units/n.logical.perMilli != v.Int() {
				return errors.New("the timestamp is out of range for the schema's unit")
			}
			return nil
		}, nil
	}
	target := n.scalarType()
	if _, err := format.Convert(t.Kind, target); err != nil || target.Kind == row.Null || target.Kind == row.String && t.Kind != row.String {
		return nil, cannotWrite(t, n)
	}
	return func(out *hamba.Writer, v row.Value) error { return writeScalar(out, n, v) }, nil
}

// writeScalar writes a value of n's scalarType, or a narrower integer.
func writeScalar(out *hamba.Writer, n *node, v row.Value) error {
	switch n.kind {
	case booleanKind:
		out.WriteBool(v.Bool())
	case intKind, longKind:
		out.WriteLong(v.Int())
	case floatKind:
		f, err := format.Float(v)
		out.WriteFloat(f)
		return err
	case doubleKind:
		out.WriteDouble(v.Double())
	case stringKind:
		out.WriteString(v.Text())
	case enumKind:
		symbol, ok := n.byName[v.Text()]
		if !ok {
			return fmt.Errorf("%s is not a symbol of %s, which has %s", format.Excerpt(v.Bytes()), n, listed(n.symbols))
		}
		out.WriteLong(int64(symbol))
	default:
		return writeBlob(out, n, v)
	}
	return nil
}

func writeBlob(out *hamba.Writer, n *node, v row.Value) error {
	switch {
	case v.Kind() == row.Decimal:
		return writeDecimal(out, n, v)
	case n.kind == bytesKind:
		out.WriteBytes(v.Bytes())
	case len(v.Bytes()) != n.size:
		return fmt.Errorf("%s holds exactly %d bytes, not %d", n, n.size, len(v.Bytes()))
	default:
		writeRaw(out, v.Bytes())
	}
	return nil
}

// writeBlock writes an array or a map of count items.
func writeBlock(out *hamba.Writer, count int, writeItem func(i int) error) error {
	if count > 0 {
		out.WriteLong(int64(count))
	}
	for i := range count {
		if err := writeItem(i); err != nil {
			return format.InItem(i, err)
		}
	}
	out.WriteLong(0)
	return nil
}

func compileMapWrite(key, value *node, t row.Type) (writeFunc, error) {
	writeValue, err := compileWrite(value, *t.Elem, nil)
	if err != nil {
		return nil, err
	}
	return func(out *hamba.Writer, v row.Value) error {
		entries := v.Items()
		return writeBlock(out, len(entries)/2, func(i int) error {
			if err := writeKey(out, key, entries[2*i]); err != nil {
				return err
			}
			return writeValue(out, entries[2*i+1])
		})
	}, nil
}

// writeKey writes a map's key from its text, since keys of any type are read as STRING.
func writeKey(out *hamba.Writer, key *node, k row.Value) error {
	switch {
	case k.IsNull():
		return errNullKey
	case key.kind == stringKind:
		return writeScalar(out, key, k)
	}
	return newJSONEncoder(0).write(out, key, jsontree.String(k.Text()))
}

type fieldWriter struct {
	name    string
	column  int // -1 writes missing
	write   writeFunc
	missing []byte
}

func compileRecordWrite(n *node, columns []row.Field) (writeFunc, error) {
	matches, err := matchEveryColumn(n, n.fieldNames(), columns)
	if err != nil {
		return nil, err
	}
	fields := make([]fieldWriter, len(n.fields))
	for i, f := range n.fields {
		w := fieldWriter{name: f.name, column: matches[i]}
		if w.column < 0 {
			w.missing, err = encodeMissing(f)
		} else {
			w.write, err = compileWrite(f.typ, columns[w.column].Type, f.fallback)
		}
		if err != nil {
			return nil, format.InField(f.name, err)
		}
		fields[i] = w
	}
	return func(out *hamba.Writer, v row.Value) error {
		values := v.Items()
		for i := range fields {
			if f := &fields[i]; f.column < 0 {
				writeRaw(out, f.missing)
			} else if err := f.write(out, values[f.column]); err != nil {
				return format.InField(f.name, err)
			}
		}
		return nil
	}, nil
}

func matchEveryColumn(n *node, names []string, columns []row.Field) ([]int, error) {
	matches := format.MatchFields(names, columns)
	matched := make([]bool, len(columns))
	for _, column := range matches {
		if column >= 0 {
			matched[column] = true
		}
	}
	if i := slices.Index(matched, false); i >= 0 {
		return nil, fmt.Errorf("%s has no field for %s, only %s", n, columns[i], listed(names))
	}
	return matches, nil
}

// compileUnionWrite writes a STRUCT with a field for each branch, or else t as the branch
// of its own kind, or as the first that takes it.
func compileUnionWrite(n *node, t row.Type) (writeFunc, error) {
	if matches, err := matchEveryColumn(n, n.branchNames(), t.Fields); len(t.Fields) > 0 && err == nil {
		return compileChoiceWrite(n, t.Fields, matches)
	}
	var chosen writeFunc
	for i, branch := range n.branches {
		write, err := compileNotNull(branch, t)
		exact := branch.scalarType().Kind == t.Kind && branch.kind != floatKind && !branch.kind.named()
		if err == nil && (chosen == nil || exact) {
			chosen = branchWriter(i, write)
		}
	}
	if chosen == nil {
		return nil, cannotWrite(t, n)
	}
	return chosen, nil
}

func branchWriter(branch int, write writeFunc) writeFunc {
	return func(out *hamba.Writer, v row.Value) error {
		out.WriteLong(int64(branch))
		return write(out, v)
	}
}

func compileChoiceWrite(n *node, fields []row.Field, matches []int) (writeFunc, error) {
	writers := make([]writeFunc, len(fields))
	for i, column := range matches {
		if column < 0 {
			continue
		}
		write, err := compileNotNull(n.branches[i], fields[column].Type)
		if err != nil {
			return nil, format.InField(fields[column].Name, err)
		}
		writers[column] = branchWriter(i, write)
	}
	null, nullErr := encodeNull(n, nil)
	isSet := func(v row.Value) bool { return !v.IsNull() }
	return func(out *hamba.Writer, v row.Value) error {
		values := v.Items()
		set := slices.IndexFunc(values, isSet)
		switch {
		case set < 0:
			writeRaw(out, null)
			return nullErr
		case slices.ContainsFunc(values[set+1:], isSet):
			return fmt.Errorf("more than one field is set, but the union %s holds only one", n)
		}
		return writers[set](out, values[set])
	}, nil
}
