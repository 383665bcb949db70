package serde_test

import (
	"encoding/json"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const order = `{"ORDER_ID":123456789,"CUSTOMER":"customer-4711","QUANTITY":3,"PRICE":19.99,"SHIPPED":true}`

func orderSpec(f serde.Format) serde.Spec {
	s := spec(f, row.BigInt, row.String, row.Int, row.Double, row.Boolean)
	for i, name := range []string{"ORDER_ID", "CUSTOMER", "QUANTITY", "PRICE", "SHIPPED"} {
		s.Columns[i].Name = name
	}
	return s
}

// hotPath returns functions that read and write one order.
func hotPath(f serde.Format) (read, write func() error) {
	c, _ := newCodecs()
	s := orderSpec(f)
	decoder, encoder := must(c.NewDecoder(s, nil)), must(c.NewEncoder(s))
	values, data, buf := parseRow(s, order), must(encode(c, s, order)), make([]byte, 0, 256)
	read = func() error { _, err := decoder.Decode(values, data); return err }
	write = func() error { _, _, err := encoder.Append(buf, values); return err }
	return read, write
}

func TestScalarColumnsAllocateNothing(t *testing.T) {
	for _, f := range []serde.Format{serde.Avro, serde.JSON, serde.Delimited} {
		read, write := hotPath(f)
		allocations := testing.AllocsPerRun(100, func() {
			if read() != nil || write() != nil {
				t.Errorf("%s fails", f)
			}
		})
		if allocations > 0 {
			t.Errorf("%s allocates %v times for a record", f, allocations)
		}
	}
}

func BenchmarkOrder(b *testing.B) {
	run := func(name string, step func() error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := step(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, f := range []serde.Format{serde.Avro, serde.JSON, serde.Delimited, serde.JSONSR, serde.Protobuf} {
		read, write := hotPath(f)
		run("read/"+string(f), read)
		run("write/"+string(f), write)
	}
	var baseline struct {
		ID       int64 `json:"ORDER_ID"`
		Customer string
		Quantity int32
		Price    float64
		Shipped  bool
	}
	data := []byte(order)
	run("read/encoding_json", func() error { return json.Unmarshal(data, &baseline) })
	run("write/encoding_json", func() error { _, err := json.Marshal(&baseline); return err })
}
