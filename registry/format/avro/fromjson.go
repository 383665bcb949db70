package avro

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"
	hamba "github.com/hamba/avro/v2"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// FromJSON also takes a union in the form of Avro's own JSON encoding, {"string": "a"}.
func (s *schema) FromJSON(dst, text []byte, opts format.JSONOptions) ([]byte, error) {
	v, err := jsontree.Parse(text)
	if err != nil {
		return nil, err
	}
	e, out := newJSONEncoder(len(text)), newOutput()
	e.asConnect = opts.AsConnect
	if err := e.write(out, s.root, v); err != nil {
		return nil, err
	}
	return append(dst, s.withoutLength(out.Buffer())...), nil
}

// encodeDefault returns the datum for a field's default.
func encodeDefault(n *node, v *value) ([]byte, error) {
	out := newOutput()
	if err := newJSONEncoder(0).writeDefault(out, n, v); err != nil {
		return nil, err
	}
	return out.Buffer(), nil
}

var errTooManyTries = errors.New("too many union branches or defaults had to be tried: name each union's branch, as in {\"string\": \"a\"}")

// jsonEncoder writes JSON values as data of a schema.
type jsonEncoder struct {
	asConnect bool
	inDefault bool // a schema's default, where bytes are characters and not base64
	work      int
	depth     int
	spare     *hamba.Writer // for the next attempt at a union's branch
}

func newJSONEncoder(textSize int) *jsonEncoder {
	const tries = 100
	return &jsonEncoder{work: 10*freeValues + tries*textSize}
}

func wrongType(n *node, v *value) error { return fmt.Errorf("%s is not a valid %s", v, n) }

func (e *jsonEncoder) writeDefault(out *hamba.Writer, n *node, v *value) error {
	outer := e.inDefault
	e.inDefault = true
	err := e.write(out, n, v)
	e.inDefault = outer
	if err != nil && !outer {
		return fmt.Errorf("its default cannot be written: %w", err)
	}
	return err
}

func (e *jsonEncoder) write(out *hamba.Writer, n *node, v *value) error {
	e.depth++
	defer func() { e.depth-- }()
	// Only defaults can lead deeper than the JSON goes, with a union at each level.
	if e.work--; e.work < 0 || e.depth > 2*jsontree.MaxDepth {
		e.work = -1
		return errTooManyTries
	}
	key, value, isMap := n.entry()
	switch {
	case n.kind == unionKind:
		return e.writeUnion(out, n, v)
	case n.kind == nullKind && v.Is(jx.Null):
		return nil
	case n.kind == recordKind && v.Is(jx.Object):
		return e.writeRecord(out, n, v)
	case n.kind == arrayKind && v.Is(jx.Array):
		return writeBlock(out, len(v.Items), func(i int) error { return e.write(out, n.elem, v.Items[i]) })
	case isMap && v.Is(jx.Object):
		return writeBlock(out, len(v.Members), func(i int) error {
			if err := e.write(out, key, jsontree.String(v.Members[i].Key)); err != nil {
				return err
			}
			return e.write(out, value, v.Members[i].Value)
		})
	}
	scalar, err := e.scalar(n, v)
	if err != nil {
		return err
	}
	return writeScalar(out, n, scalar)
}

// scalar converts through the text, so "1" is an int and 1 is a string.
func (e *jsonEncoder) scalar(n *node, v *value) (row.Value, error) {
	t := n.scalarType()
	switch {
	case t.Kind == row.Null, v.Is(jx.Null):
	case e.inDefault && v.Is(jx.String) && (n.kind == bytesKind || n.kind == fixedKind):
		var b []byte
		for _, r := range v.Text {
			b = append(b, byte(r))
		}
		return row.NewBytes(b), nil
	case v.Is(jx.Array) || v.Is(jx.Object):
		if e.asConnect && n.kind == stringKind {
			return row.ViewString(v.Append(nil)), nil
		}
	case t.Kind != row.Boolean || strings.EqualFold(v.Text, "true") || strings.EqualFold(v.Text, "false"):
		if t.Kind == row.Time {
			t.Kind = row.Int // the schema allows any int
		}
		text := []byte(v.Text)
		if takesIntegers(n) && isFloating(v) {
			text, _ = format.WholeNumber(text)
		}
		return format.ParseScalar(&t, text)
	}
	return row.Value{}, wrongType(n, v)
}

func takesIntegers(n *node) bool { return n.kind == intKind || n.kind == longKind }

// isFloating reports whether v is a number with a point or an exponent.
func isFloating(v *value) bool { return v.Is(jx.Number) && strings.ContainsAny(v.Text, ".eE") }

func (e *jsonEncoder) writeRecord(out *hamba.Writer, n *node, v *value) error {
	values := make([]*value, len(n.fields))
	for _, m := range v.Members {
		if i, ok := n.byName[m.Key]; ok {
			values[i] = m.Value
		}
	}
	e.work -= len(n.fields)
	for _, m := range v.Members {
		if _, ok := n.byName[m.Key]; ok {
			continue
		}
		e.work -= len(n.fields) / 16
		i := slices.IndexFunc(n.fields, func(f *field) bool { return strings.EqualFold(f.name, m.Key) })
		if i >= 0 && values[i] == nil {
			values[i] = m.Value
		} else if !e.asConnect && !e.inDefault {
			return fmt.Errorf("%s has no field %q, only %s", n, shorten(m.Key), listed(n.fieldNames()))
		}
	}
	for i, f := range n.fields {
		if err := e.writeField(out, f, values[i]); err != nil {
			return format.InField(f.name, err)
		}
	}
	return nil
}

func (e *jsonEncoder) writeField(out *hamba.Writer, f *field, v *value) error {
	nullable := f.typ.kind == nullKind || f.typ.nullBranch() >= 0
	switch {
	case f.fallback != nil && (v == nil || e.asConnect && v.Is(jx.Null) && !nullable):
		return e.writeDefault(out, f.typ, f.fallback)
	case v != nil:
		return e.write(out, f.typ, v)
	}
	null, err := encodeNull(f.typ, nil)
	writeRaw(out, null)
	return err
}

// writeUnion takes the first branch that v fits: of those of its own JSON type, then the
// one that it names, then any that its text converts to.
func (e *jsonEncoder) writeUnion(out *hamba.Writer, n *node, v *value) (err error) {
	try := func(branch int, v *value) bool {
		attempt := e.spare
		if e.spare = nil; attempt == nil {
			attempt = newOutput()
		}
		attempt.Reset(nil)
		failure := e.write(attempt, n.branches[branch], v)
		e.spare = attempt
		if failure == nil {
			out.WriteLong(int64(branch))
			writeRaw(out, attempt.Buffer())
		} else if err == nil || e.work < 0 {
			err = failure
		}
		return failure == nil
	}
	named, inner := namedBranch(n, v)
	if only, _ := n.optional(); named >= 0 && e.asConnect && only == nil && try(named, inner) {
		return nil
	}
	for i, branch := range n.branches {
		if isNatural(branch, v) && !takesIntegers(branch) && isFloating(v) && try(i, v) {
			return nil // 1.0 is a long only where it cannot be a double
		}
	}
	for i, branch := range n.branches {
		if isNatural(branch, v) && try(i, v) {
			return nil
		}
	}
	if named >= 0 && try(named, inner) {
		return nil
	}
	for i, branch := range n.branches {
		if !isNatural(branch, v) && branch.scalarType().Kind != row.Null && try(i, v) {
			return nil
		}
	}
	if err == nil {
		return wrongType(n, v)
	}
	return err
}

// namedBranch returns the branch that the one set member of an object names, or -1.
func namedBranch(n *node, v *value) (branch int, inner *value) {
	var set []member
	for _, m := range v.Members {
		if !m.Value.Is(jx.Null) {
			set = append(set, m)
		}
	}
	if len(set) != 1 {
		return -1, nil
	}
	return slices.IndexFunc(n.branches, func(b *node) bool {
		return set[0].Key == b.unionName() || strings.EqualFold(set[0].Key, cmp.Or(b.name.short, b.kind.String()))
	}), set[0].Value
}

// isNatural reports whether ToJSON gives data of n as v's JSON type.
func isNatural(n *node, v *value) bool {
	_, _, isMap := n.entry()
	switch sqlKind := n.scalarType().Kind; v.Kind {
	case jx.Null:
		return n.kind == nullKind
	case jx.Bool:
		return n.kind == booleanKind
	case jx.Number:
		return sqlKind.Numeric() || sqlKind.Temporal()
	case jx.String:
		return sqlKind == row.String || sqlKind == row.Bytes
	case jx.Array:
		return n.kind == arrayKind
	}
	return n.kind == recordKind || isMap
}
