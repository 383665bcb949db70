package plan

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// read starts a flow at an input. Only the key and the wanted columns get slots.
func (b *builder) read(in *input, wanted []string) (flow, error) {
	key := in.texts(in.Key.Columns)
	f := flow{table: in.Table, key: key, placement: Placement{Partitions: in.Topic.Partitions, Key: &in.Key}}
	if len(key) > 0 {
		f.partitionedBy = [][]string{key}
	}
	bounds := in.texts(in.bounds())
	if in.Table {
		f.key = slices.Concat(key, bounds)
	}

	var l layout
	for _, field := range in.allColumns() {
		text := in.text(field.Name)
		if slices.Contains(f.key, text) || slices.Contains(wanted, text) || field.Name == in.Timestamp {
			l = append(l, slot{text, field.Type, slices.Contains(key, text) || slices.Contains(bounds, text)})
		}
	}
	pseudoSlot := func(name string) int {
		if _, shadowed := in.Column(name); shadowed {
			return Unused
		}
		return l.index(in.text(name))
	}
	node := &Source{
		Name: in.Name, Topic: in.Topic.Name, Partitions: in.Topic.Partitions, Table: in.Table, Window: keyWindow(in.Window),
		Key: in.Key, KeySlots: l.indexes(key),
		Value: in.Value, ValueSlots: l.indexes(in.texts(in.Value.Columns)),
		RowTime: pseudoSlot(rowTime), RowPartition: pseudoSlot(rowPartition), RowOffset: pseudoSlot(rowOffset),
		WindowStart: pseudoSlot(windowStart), WindowEnd: pseudoSlot(windowEnd),
		Slots: len(l),
	}
	for _, column := range in.Columns {
		if !column.Header() {
			continue
		}
		if i := l.index(in.text(column.Name)); i != Unused {
			node.Headers = append(node.Headers, HeaderColumn{Slot: i, All: column.Role == catalog.AllHeaders, Key: column.HeaderKey})
		}
	}
	var err error
	node.Timestamp, err = b.timestamp(in.Source, l.index(in.text(in.Timestamp)))
	f.source = node
	return b.then(f, node, l), err
}

// headersType returns the only type that a HEADERS column may have.
func headersType() row.Type {
	return row.ArrayType(row.StructType(row.Field{Name: "KEY", Type: row.String.Type()}, row.Field{Name: "VALUE", Type: row.Bytes.Type()}))
}
