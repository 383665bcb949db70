package main

import (
	"fmt"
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
	result dataset
	query  string // SELECT …, over the inputs' names
}

// dataset is the records of a topic, as a function of their number.
type dataset struct {
	name    string
	table   bool
	columns []row.Field
	count   int
	record  func(i int) (key, time int64, values row.Row)
}

const (
	partitions = 4
	epoch      = 1_700_000_000_000
)

func (d dataset) declare(topic string, format serde.Format) string {
	kind, columns := "STREAM", []string{"k BIGINT KEY"}
	if d.table {
		kind, columns = "TABLE", []string{"k BIGINT PRIMARY KEY"}
	}
	for _, column := range d.columns {
		columns = append(columns, column.String())
	}
	return fmt.Sprintf("CREATE %s %s (%s) WITH (kafka_topic='%s', value_format='%s');", kind, d.name, strings.Join(columns, ", "), topic, format)
}

func field(name string, kind row.Kind) row.Field { return row.Field{Name: name, Type: kind.Type()} }

// scatter spreads numbers over a range with no pattern that a cache could use.
func scatter(i, size int) int { return int((uint64(i+1) * 0x9E3779B97F4A7C15 >> 33) % uint64(size)) }

func workloads(o options) []workload {
	customerCount := o.scaled(100_000)
	customers := dataset{
		name: "customers", table: true, count: customerCount, columns: []row.Field{field("NAME", row.String), field("TIER", row.String)},
		record: func(i int) (int64, int64, row.Row) {
			return int64(i), epoch - 1, row.Row{row.NewString(fmt.Sprint("customer ", i)), row.NewString([]string{"gold", "silver", "bronze"}[i%3])}
		},
	}
	order := func(i int) row.Row {
		return row.Row{
			row.NewBigInt(int64(i)), row.NewBigInt(int64(scatter(i, customerCount))), row.NewString(fmt.Sprint("item-", i%5000)),
			row.NewInt(int32(1 + i%9)), row.NewDouble(float64(100+i%20_000) / 100),
		}
	}
	const byOrder, byCustomer = 0, 1 // which of an order's columns is its key
	orders := func(count, key int, table bool) dataset {
		return dataset{
			name: "orders", table: table, count: o.scaled(count),
			columns: []row.Field{field("ID", row.BigInt), field("CUSTOMER", row.BigInt), field("ITEM", row.String), field("QUANTITY", row.Int), field("PRICE", row.Double)},
			record:  func(i int) (int64, int64, row.Row) { r := order(i); return r[key].Int(), epoch + int64(i), r },
		}
	}
	enriched := func(of dataset) dataset {
		return dataset{
			table: of.table, count: of.count,
			columns: []row.Field{field("ID", row.BigInt), field("ITEM", row.String), field("PRICE", row.Double), field("NAME", row.String), field("TIER", row.String)},
			record: func(i int) (int64, int64, row.Row) {
				key, time, r := of.record(i)
				_, _, customer := customers.record(int(r[1].Int()))
				return key, time, row.Row{r[0], r[2], r[4], customer[0], customer[1]}
			},
		}
	}
	payments := dataset{
		name: "payments", count: o.scaled(1_000_000), columns: []row.Field{field("AMOUNT", row.Double), field("METHOD", row.String)},
		record: func(i int) (int64, int64, row.Row) {
			return int64(i), epoch + int64(i+scatter(i, 5000)), row.Row{order(i)[4], row.NewString([]string{"card", "transfer"}[i%2])}
		},
	}
	paid := dataset{
		count: payments.count, columns: []row.Field{field("ITEM", row.String), field("AMOUNT", row.Double), field("METHOD", row.String)},
		record: func(i int) (int64, int64, row.Row) {
			key, time, payment := payments.record(i)
			return key, time, row.Row{order(i)[2], payment[0], payment[1]}
		},
	}
	const enrich = "SELECT o.k, id, item, price, name, tier FROM orders o JOIN customers c ON "
	stream, table := orders(5_000_000, byCustomer, false), orders(1_000_000, byOrder, true)
	return []workload{
		{"stream-table-json", "stream-table", serde.JSON, []dataset{stream, customers}, enriched(stream), enrich + "o.k = c.k"},
		{"stream-table-avro", "stream-table", serde.Avro, []dataset{stream, customers}, enriched(stream), enrich + "o.k = c.k"},
		{
			"stream-stream", "stream-stream", serde.JSON, []dataset{orders(1_000_000, byOrder, false), payments}, paid,
			"SELECT o.k, item, amount, method FROM orders o JOIN payments p WITHIN 10 SECONDS GRACE PERIOD 60 SECONDS ON o.k = p.k",
		},
		{"foreign-key", "foreign-key", serde.JSON, []dataset{table, customers}, enriched(table), enrich + "o.customer = c.k"},
	}
}
