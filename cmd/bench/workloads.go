package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// workload is a query, its inputs and its results. Every key is a BIGINT in the KAFKA format.
type workload struct {
	name     string
	topology string // the peer's name for the query
	format   serde.Format
	// The first input is the one that the copy loop copies.
	inputs []dataset
	result func() dataset
	query  string // SELECT …, over the inputs' names

	store       string // the peer's faster store; without one, a trial finds it
	partitions  int    // of each topic, if not the usual number
	copies      int    // of the query, each with topics of its own, if more than one
	stateMemory int    // the budget of both contenders, if not their default
}

// dataset is the records of a topic, as a function of their number. Nil values are a tombstone.
type dataset struct {
	name  string
	table bool
	// finalRows means that a table's updates may differ between contenders, so only its final rows are checked.
	finalRows bool
	columns   []row.Field
	count     int
	record    func(i int) (key, time int64, values row.Row)
}

const (
	usualPartitions = 4
	epoch           = 1_700_000_000_000
)

func (d dataset) kind() string {
	if d.table {
		return "TABLE"
	}
	return "STREAM"
}

func (d dataset) declare(topic string, format serde.Format) string {
	columns := []string{"k BIGINT KEY"}
	if d.table {
		columns = []string{"k BIGINT PRIMARY KEY"}
	}
	for _, column := range d.columns {
		columns = append(columns, column.String())
	}
	return fmt.Sprintf("CREATE %s %s (%s) WITH (kafka_topic='%s', value_format='%s');", d.kind(), d.name, strings.Join(columns, ", "), topic, format)
}

// derive returns a dataset with a record for each of d's, made from its number, key and values.
func (d dataset) derive(columns []row.Field, change func(i int, key int64, values row.Row) (int64, row.Row)) dataset {
	record := d.record
	d.columns, d.record = columns, func(i int) (int64, int64, row.Row) {
		key, time, values := record(i)
		key, values = change(i, key, values)
		return key, time, values
	}
	return d
}

func (d dataset) itself() dataset { return d }

func field(name string, kind row.Kind) row.Field { return row.Field{Name: name, Type: kind.Type()} }

func label(prefix string, n int) row.Value { return row.NewString(prefix + strconv.Itoa(n)) }

// scatter spreads numbers over a range with no pattern that a cache could use.
func scatter(i, size int) int { return int((uint64(i+1) * 0x9E3779B97F4A7C15 >> 33) % uint64(size)) }

// shop makes the datasets, at the size that -scale asks for.
type shop struct{ options }

// The columns of an order.
const (
	orderID = iota
	orderCustomer
	orderItem
	orderQuantity
	orderPrice
)

const itemCount = 5000

func (s shop) customerCount() int { return s.scaled(100_000) }

func customer(i int) row.Row {
	return row.Row{label("customer ", i), row.NewString([]string{"gold", "silver", "bronze"}[i%3])}
}

func (s shop) customers() dataset {
	return dataset{
		name: "customers", table: true, count: s.customerCount(), columns: []row.Field{field("NAME", row.String), field("TIER", row.String)},
		record: func(i int) (int64, int64, row.Row) { return int64(i), epoch - 1, customer(i) },
	}
}

func (s shop) order(i int) row.Row {
	return row.Row{
		row.NewBigInt(int64(i)), row.NewBigInt(int64(scatter(i, s.customerCount()))), label("item-", i%itemCount),
		row.NewInt(int32(1 + i%9)), row.NewDouble(float64(100+i%20_000) / 100),
	}
}

// orders are 1 ms apart, and keyed by one of their columns.
func (s shop) orders(count, key int) dataset {
	return dataset{
		name: "orders", count: s.scaled(count),
		columns: []row.Field{field("ID", row.BigInt), field("CUSTOMER", row.BigInt), field("ITEM", row.String), field("QUANTITY", row.Int), field("PRICE", row.Double)},
		record:  func(i int) (int64, int64, row.Row) { r := s.order(i); return r[key].Int(), epoch + int64(i), r },
	}
}

// enriched joins orders with their customers.
func (s shop) enriched(name, topology string, format serde.Format, orders dataset, on string) workload {
	columns := []row.Field{field("ID", row.BigInt), field("ITEM", row.String), field("PRICE", row.Double), field("NAME", row.String), field("TIER", row.String)}
	result := orders.derive(columns, func(_ int, key int64, o row.Row) (int64, row.Row) {
		c := customer(int(o[orderCustomer].Int()))
		return key, row.Row{o[orderID], o[orderItem], o[orderPrice], c[0], c[1]}
	})
	result.finalRows = orders.table
	return workload{
		name: name, topology: topology, format: format, inputs: []dataset{orders, s.customers()}, result: result.itself,
		query: "SELECT o.k, id, item, price, name, tier FROM orders o JOIN customers c ON " + on + " = c.k",
	}
}

func (s shop) streamTable(name string, format serde.Format, count int) workload {
	return s.enriched(name, "stream-table", format, s.orders(count, orderCustomer), "o.k")
}

// paid joins orders with payments, each up to 5 s after its order: as streams within a window, or else as tables.
func (s shop) paid(name string, count int, within string) workload {
	orders := s.orders(count, orderID)
	orders.table = within == ""
	payments := dataset{
		name: "payments", table: orders.table, count: orders.count, columns: []row.Field{field("AMOUNT", row.Double), field("METHOD", row.String)},
		record: func(i int) (int64, int64, row.Row) {
			return int64(i), epoch + int64(i+scatter(i, 5000)), row.Row{s.order(i)[orderPrice], row.NewString([]string{"card", "transfer"}[i%2])}
		},
	}
	result := payments.derive(append([]row.Field{field("ITEM", row.String)}, payments.columns...), func(i int, key int64, p row.Row) (int64, row.Row) {
		return key, row.Row{s.order(i)[orderItem], p[0], p[1]}
	})
	return workload{
		name: name, topology: name, format: serde.JSON, inputs: []dataset{orders, payments}, result: result.itself,
		query: "SELECT o.k, item, amount, method FROM orders o JOIN payments p " + within + " ON o.k = p.k",
	}
}

// joins are the four workloads that have a goal of their own.
func (s shop) joins() []workload {
	table := s.orders(1_000_000, orderID)
	table.table = true
	all := []workload{
		s.streamTable("stream-table-json", serde.JSON, 5_000_000),
		s.streamTable("stream-table-avro", serde.Avro, 5_000_000),
		s.paid("stream-stream", 1_000_000, "WITHIN 10 SECONDS GRACE PERIOD 60 SECONDS"),
		s.enriched("foreign-key", "foreign-key", serde.JSON, table, "o.customer"),
	}
	for i, store := range []string{"memory", "memory", "rocksdb", "memory"} { // as -try-stores finds
		all[i].store = store
	}
	return all
}
