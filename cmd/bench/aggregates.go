package main

import (
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const (
	minute = 60_000
	grace  = ", GRACE PERIOD 10 SECONDS)"
)

// windowing is a WINDOW clause, with a model of it for records that come in the order of their times.
type windowing struct {
	topology, clause string
	// place returns the starts of a record's windows, and whether it replaces a window that then gets a tombstone.
	place func(key, time int64) (starts []int64, replaces bool)
}

func unwindowed() windowing {
	return windowing{"aggregate", "", func(_, _ int64) ([]int64, bool) { return []int64{0}, false }}
}

func hopping(topology, clause string, size, advance int64) windowing {
	return windowing{topology, "WINDOW " + clause + grace, func(_, time int64) (starts []int64, _ bool) {
		for start := time - time%advance; start > time-size; start -= advance {
			starts = append(starts, start)
		}
		return starts, false
	}}
}

func sessions() windowing {
	type session struct{ start, end int64 }
	open := map[int64]session{}
	return windowing{"session", "WINDOW SESSION (1 MINUTE" + grace, func(key, time int64) ([]int64, bool) {
		start, grows := time, time-open[key].end <= minute
		if grows {
			start = open[key].start
		}
		open[key] = session{start, time}
		return []int64{start}, grows
	}}
}

// aggregate totals orders by their key. Both contenders emit every update, and every one is checked.
func aggregate(name string, orders dataset, w windowing) workload {
	columns, selected := []row.Field{field("ORDERS", row.BigInt), field("UNITS", row.Int), field("ITEM", row.String)}, ""
	if w.clause != "" {
		columns, selected = append(columns, field("SINCE", row.BigInt)), ", WINDOWSTART AS since"
	}
	result := func() dataset {
		updates := w.total(orders)
		return dataset{table: true, count: len(updates), columns: columns, record: func(i int) (int64, int64, row.Row) {
			u := updates[i]
			key, time, order := orders.record(int(u.cause))
			if u.orders == 0 {
				return key, time, nil
			}
			return key, time, row.Row{row.NewBigInt(int64(u.orders)), row.NewInt(u.units), order[orderItem], row.NewBigInt(u.start)}[:len(columns)]
		}}
	}
	return workload{
		name: name, topology: w.topology, format: serde.JSON, inputs: []dataset{orders}, result: result,
		query: "SELECT k, COUNT(*) AS orders, SUM(quantity) AS units, LATEST_BY_OFFSET(item) AS item" + selected + " FROM orders " + w.clause + " GROUP BY k",
	}
}

// update is a window's totals after an order. With no orders, it is a tombstone.
type update struct {
	start                int64
	cause, orders, units int32
}

func (w windowing) total(orders dataset) (updates []update) {
	latest := map[[2]int64]update{}
	for i := range orders.count {
		key, time, order := orders.record(i)
		starts, replaces := w.place(key, time)
		if replaces {
			updates = append(updates, update{cause: int32(i)})
		}
		for _, start := range starts {
			old := latest[[2]int64{key, start}]
			updated := update{start, int32(i), old.orders + 1, old.units + int32(order[orderQuantity].Int())}
			latest[[2]int64{key, start}], updates = updated, append(updates, updated)
		}
	}
	return updates
}
