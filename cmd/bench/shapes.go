package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// shapes are the other kinds of query. Each is sized to keep the peer busy for about ten seconds.
func (s shop) shapes() []workload {
	byCustomer := func(count int) dataset { return s.orders(count, orderCustomer) }
	with := func(w workload, change func(*workload)) workload { change(&w); return w }
	all := []workload{
		aggregate("aggregate", byCustomer(2_000_000), unwindowed()),
		aggregate("tumbling", byCustomer(1_500_000), hopping("tumbling", "TUMBLING (SIZE 6 MINUTES", 6*minute, 6*minute)),
		aggregate("hopping", byCustomer(600_000), hopping("hopping", "HOPPING (SIZE 6 MINUTES, ADVANCE BY 2 MINUTES", 6*minute, 2*minute)),
		with(aggregate("session", byCustomer(400_000), sessions()), func(w *workload) { w.store = "rocksdb" }),
		s.paid("table-table", 800_000, ""),
		s.threeWay(1_200_000),
		s.wide(300_000),
		s.nested(1_000_000),
		s.streamTable("protobuf", serde.Protobuf, 3_000_000),
		s.streamTable("delimited", serde.Delimited, 3_000_000),
		aggregate("hot-key", withHotKey(byCustomer(2_500_000)), unwindowed()),
		with(s.streamTable("1-partition", serde.JSON, 2_000_000), func(w *workload) { w.partitions = 1 }),
		with(s.streamTable("64-partitions", serde.JSON, 2_500_000), func(w *workload) { w.partitions = 64 }),
		with(aggregate("100-queries", withKeys(byCustomer(20_000), 1000), unwindowed()), func(w *workload) { w.copies, w.partitions = 100, 1 }),
		s.largeState(),
	}
	for i := range all {
		all[i].store = cmp.Or(all[i].store, "memory")
	}
	return all
}

func withKeys(orders dataset, count int) dataset {
	return orders.derive(orders.columns, func(i int, _ int64, o row.Row) (int64, row.Row) { return int64(scatter(i, count)), o })
}

// withHotKey gives nine orders in ten the same key.
func withHotKey(orders dataset) dataset {
	return orders.derive(orders.columns, func(i int, key int64, o row.Row) (int64, row.Row) {
		if i%10 > 0 {
			key = 0
		}
		return key, o
	})
}

// largeState updates random keys twice on average. The items that they keep add up to ten times the budget.
func (s shop) largeState() workload {
	const keys, itemBytes = 500_000, 340
	orders := withKeys(s.orders(2*keys, orderCustomer), s.scaled(keys))
	orders = orders.derive(orders.columns, func(i int, key int64, o row.Row) (int64, row.Row) {
		o[orderItem] = row.NewString(fmt.Sprintf("%0*d", itemBytes, i))
		return key, o
	})
	w := aggregate("large-state", orders, unwindowed())
	w.store, w.stateMemory = "rocksdb", 16<<20
	return w
}

// threeWay repartitions each order twice: by its customer, and then by its product.
func (s shop) threeWay(count int) workload {
	orders := s.orders(count, orderID)
	products := dataset{
		name: "products", table: true, count: itemCount, columns: []row.Field{field("TITLE", row.String)},
		record: func(i int) (int64, int64, row.Row) { return int64(i), epoch - 1, row.Row{label("product ", i)} },
	}
	columns := []row.Field{field("ID", row.BigInt), field("PRICE", row.Double), field("NAME", row.String), field("TITLE", row.String)}
	result := orders.derive(columns, func(i int, _ int64, o row.Row) (int64, row.Row) {
		key, _, product := products.record(i % itemCount)
		return key, row.Row{o[orderID], o[orderPrice], customer(int(o[orderCustomer].Int()))[0], product[0]}
	})
	return workload{
		name: "three-way", topology: "three-way", format: serde.JSON, inputs: []dataset{orders, s.customers(), products}, result: result.itself,
		query: fmt.Sprintf("SELECT p.k, id, price, name, title FROM orders o JOIN customers c ON o.customer = c.k JOIN products p ON o.id %% %d = p.k", itemCount),
	}
}

// named joins orders of any columns with their customer's name, which follows the columns that are kept.
func (s shop) named(name string, orders, kept dataset, selected string) workload {
	result := kept.derive(append(slices.Clone(kept.columns), field("NAME", row.String)), func(_ int, key int64, values row.Row) (int64, row.Row) {
		return key, append(values, customer(int(key))[0])
	})
	return workload{
		name: name, topology: name, format: serde.JSON, inputs: []dataset{orders, s.customers()}, result: result.itself,
		query: "SELECT o.k" + selected + ", name FROM orders o JOIN customers c ON o.k = c.k",
	}
}

// wide carries 100 columns through a join: 25 each of BIGINT, STRING, INT and DOUBLE.
func (s shop) wide(count int) workload {
	var columns []row.Field
	selected := ""
	for n := range 100 {
		columns = append(columns, field(fmt.Sprint("C", n), []row.Kind{row.BigInt, row.String, row.Int, row.Double}[n/25]))
		selected += ", " + columns[n].Name
	}
	orders := s.orders(count, orderCustomer).derive(columns, func(i int, key int64, _ row.Row) (int64, row.Row) {
		values := make(row.Row, 100, 101)
		for n := range 25 {
			o := s.order(i + n)
			values[n], values[25+n], values[50+n], values[75+n] = o[orderID], o[orderItem], o[orderQuantity], o[orderPrice]
		}
		return key, values
	})
	return s.named("100-columns", orders, orders, selected)
}

// nested carries an array of structs and a map through a join, reads a struct's field, and multiplies decimals.
func (s shop) nested(count int) workload {
	text, money := row.String.Type(), row.DecimalType(10, 2)
	lines := row.Field{Name: "ENTRIES", Type: row.ArrayType(row.StructType(field("ITEM", row.String), field("QUANTITY", row.Int), row.Field{Name: "PRICE", Type: money}))}
	tags := row.Field{Name: "TAGS", Type: row.MapType(text, text)}
	address := row.Field{Name: "ADDRESS", Type: row.StructType(field("CITY", row.String), field("ZIP", row.Int))}
	columns := []row.Field{lines, tags, address, {Name: "TOTAL", Type: money}, {Name: "RATE", Type: row.DecimalType(3, 2)}}
	cents := func(i int) int64 { return int64(100 + i%20_000) }
	rate := func(i int) int64 { return int64(5 + i%20) }
	orders := s.orders(count, orderCustomer).derive(columns, func(i int, key int64, _ row.Row) (int64, row.Row) {
		var entries []row.Value
		for n := i; n <= i+i%3; n++ {
			entries = append(entries, row.NewStruct(row.Row{label("item-", n%itemCount), row.NewInt(int32(1 + n%9)), row.NewUnscaled(cents(n), 2)}))
		}
		return key, row.Row{
			row.NewArray(entries), row.NewMap(row.Row{row.NewString("channel"), label("shop-", i%7), row.NewString("coupon"), label("code-", i%100)}),
			row.NewStruct(row.Row{label("city ", i%300), row.NewInt(int32(10_000 + i%300))}), row.NewUnscaled(cents(i), 2), row.NewUnscaled(rate(i), 2),
		}
	})
	kept := orders.derive([]row.Field{lines, tags, field("CITY", row.String), {Name: "TAX", Type: row.DecimalType(14, 4)}},
		func(i int, key int64, o row.Row) (int64, row.Row) {
			return key, row.Row{o[0], o[1], o[2].Items()[0], row.NewUnscaled(cents(i)*rate(i), 4)}
		})
	return s.named("nested", orders, kept, ", entries, tags, address->city AS city, total * rate AS tax")
}
