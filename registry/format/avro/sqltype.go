package avro

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// connectTypes begins the names that Kafka Connect gives its logical types.
const connectTypes = "org.apache.kafka.connect.data."

// logical is what a type's properties say about its meaning.
type logical struct {
	kind             row.Kind // DECIMAL, TIMESTAMP, DATE or TIME; Null for none of them
	precision, scale int
	// perMilli is 1,000 or 1,000,000 for a timestamp in finer units. Its column is inferred
	// as BIGINT, but may be declared as TIMESTAMP.
	perMilli int64
}

func logicalOf(n *node) logical {
	if len(n.props) == 0 {
		return logical{}
	}
	logicalType, connectName := lookUp(n.props, "logicalType").Str(), lookUp(n.props, "connect.name").Str()
	is := func(avro, connect string) bool { return logicalType == avro || connectName == connect }
	switch {
	case (n.kind == bytesKind || n.kind == fixedKind) && is("decimal", connectTypes+"Decimal"):
		return decimalOf(n.props)
	case n.kind == intKind && is("date", connectTypes+"Date"):
		return logical{kind: row.Date}
	case n.kind == intKind && is("time-millis", connectTypes+"Time"):
		return logical{kind: row.Time}
	case n.kind != longKind:
	case is("timestamp-millis", connectTypes+"Timestamp"):
		return logical{kind: row.Timestamp}
	case is("timestamp-micros", "io.debezium.time.MicroTimestamp"), logicalType == "local-timestamp-micros":
		return logical{perMilli: 1e3}
	case is("timestamp-nanos", "io.debezium.time.NanoTimestamp"), logicalType == "local-timestamp-nanos":
		return logical{perMilli: 1e6}
	}
	return logical{}
}

// decimalOf ignores a decimal whose parameters make no sense, as the specification asks.
func decimalOf(props []member) logical {
	const defaultPrecision = 64 // Connect's
	parameter := func(key, connectKey string, fallback int) int {
		if n, ok := integerOf(lookUp(props, key), 32); ok {
			return int(n)
		}
		if n, err := strconv.Atoi(lookUp(props, "connect.parameters").Get(connectKey).Str()); err == nil {
			return n
		}
		return fallback
	}
	precision, scale := parameter("precision", "connect.decimal.precision", defaultPrecision), parameter("scale", "scale", 0)
	if precision < 1 || scale < 0 || scale > precision || scale > maxDecimalScale {
		return logical{}
	}
	return logical{kind: row.Decimal, precision: precision, scale: scale}
}

// scalarType returns the SQL type of a node that is no container. Its kind is Null for others.
func (n *node) scalarType() row.Type {
	switch {
	case n.logical.kind == row.Decimal:
		return row.DecimalType(n.logical.precision, n.logical.scale)
	case n.logical.kind != row.Null:
		return n.logical.kind.Type()
	}
	return [...]row.Kind{
		booleanKind: row.Boolean, intKind: row.Int, longKind: row.BigInt, floatKind: row.Double, doubleKind: row.Double,
		bytesKind: row.Bytes, fixedKind: row.Bytes, stringKind: row.String, enumKind: row.String,
	}[n.kind].Type()
}

// entry returns the key and value types of a map. Connect writes a map whose keys may be
// null, or are not strings, as an array of marked records.
func (n *node) entry() (key, value *node, ok bool) {
	if n.kind == mapKind {
		return &node{kind: stringKind}, n.elem, true
	}
	if e := n.elem; e != nil && len(e.fields) == 2 && e.fields[0].name == "key" && e.fields[1].name == "value" &&
		(e.name == name{"io.confluent.connect.avro", "MapEntry"} || lookUp(e.props, "connect.internal.type").Str() == "MapEntry") {
		return e.fields[0].typ, e.fields[1].typ, true
	}
	return nil, nil, false
}

// branchNames returns the field that stands for each branch when a union is a STRUCT.
// That of null is "".
func (n *node) branchNames() []string {
	uses := map[string]int{}
	for _, branch := range n.branches {
		uses[branch.name.short]++
	}
	names := make([]string, len(n.branches))
	for i, branch := range n.branches {
		if branch.kind.named() && uses[branch.name.short] == 1 {
			names[i] = branch.name.short
		} else if branch.kind != nullKind {
			names[i] = branch.unionName()
		}
	}
	return names
}

// Named types that use each other can stand for a huge tree.
const (
	maxInferredTypes = 100_000
	maxInferredDepth = 100
)

// Type leaves out fields that are only null, and those through which a record holds itself.
func (s *schema) Type(string) (row.Type, error) {
	in := inference{open: map[*node]bool{}}
	t := in.typeOf(s.root, 0)
	if in.tooLarge {
		return row.Type{}, fmt.Errorf("it has more than %d fields, or %d levels: list the columns that you need", maxInferredTypes, maxInferredDepth)
	}
	if t.Kind == row.Null {
		return row.Type{}, errors.New("SQL has no type for " + s.root.String())
	}
	return t, nil
}

type inference struct {
	open     map[*node]bool // the records being inferred
	count    int
	tooLarge bool
}

// typeOf gives the kind Null for what SQL has no type for.
func (in *inference) typeOf(n *node, depth int) row.Type {
	in.count++
	if in.tooLarge = in.tooLarge || in.count > maxInferredTypes || depth > maxInferredDepth; in.tooLarge || in.open[n] {
		return row.Type{}
	}
	if t, _ := n.optional(); t != nil {
		return in.typeOf(t, depth)
	}
	var fields []row.Field
	addField := func(name string, n *node) {
		if t := in.typeOf(n, depth+1); t.Kind != row.Null {
			fields = append(fields, row.Field{Name: name, Type: t})
		}
	}
	switch n.kind {
	case arrayKind, mapKind:
		_, value, isMap := n.entry()
		if !isMap {
			value = n.elem
		}
		switch elem := in.typeOf(value, depth+1); {
		case elem.Kind == row.Null:
			return row.Type{}
		case isMap:
			return row.MapType(row.String.Type(), elem)
		default:
			return row.ArrayType(elem)
		}
	case unionKind:
		for i, name := range n.branchNames() {
			addField(name, n.branches[i])
		}
		if len(fields) == 0 {
			return row.Type{}
		}
	case recordKind:
		in.open[n] = true
		for _, f := range n.fields {
			addField(f.name, f.typ)
		}
		delete(in.open, n)
	default:
		return n.scalarType()
	}
	return row.StructType(fields...)
}
