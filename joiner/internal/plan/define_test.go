package plan_test

import (
	"fmt"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

func TestSinkInheritsFromTheFromSource(t *testing.T) {
	for sql, want := range map[string]string{
		`CREATE STREAM r AS SELECT * FROM readings;`:                                                                                       `R 4 delete KAFKA DELIMITED ';'`,
		`CREATE STREAM r WITH (value_format='JSON') AS SELECT * FROM readings;`:                                                            `R 4 delete KAFKA JSON '\x00'`,
		`CREATE STREAM r AS SELECT * FROM visits PARTITION BY page;`:                                                                       `R 4 delete KAFKA JSON '\x00'`,
		`CREATE STREAM r AS SELECT * FROM refunds r JOIN limits l ON r.id = l.id;`:                                                         `R 4 delete AVRO JSON '\x00'`,
		`CREATE STREAM r WITH (partitions='2') AS SELECT * FROM orders PARTITION BY NULL;`:                                                 `R 2 delete NONE JSON '\x00'`,
		`CREATE TABLE r AS SELECT * FROM regions JOIN limits ON LEN(title) = id;`:                                                          `R 2 compact KAFKA JSON '\x00'`,
		`CREATE STREAM r WITH (kafka_topic='regions') AS SELECT * FROM payments;`:                                                          `regions 2 delete KAFKA JSON '\x00'`,
		`SET 'ksql.output.topic.name.prefix'='x-'; CREATE TABLE r AS SELECT id, COUNT(*) FROM orders WINDOW SESSION (1 HOUR) GROUP BY id;`: `x-R 4 compact,delete KAFKA JSON '\x00'`,
	} {
		s := newShop(t).must(sql)
		sink := s.query.Sink
		got := fmt.Sprintf("%s %d %s %s %s %q", sink.Topic, sink.Partitions, s.defined.Topic.CleanupPolicy, sink.Key.Format, sink.Value.Format, sink.Value.Delimiter)
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestKeyAndValueAreInferredSeparately(t *testing.T) {
	s := newSession(t).must("CREATE STREAM writer (k STRUCT<`id` INT> KEY, `firstName` STRING) WITH (kafka_topic='people', format='AVRO', partitions=1);")
	for definition, want := range map[string]string{
		`TABLE a WITH (kafka_topic='people', format='AVRO')`:                                "ROWKEY* FIRSTNAME",
		`STREAM b (age INT) WITH (kafka_topic='people', format='AVRO')`:                     "ROWKEY* AGE",
		`STREAM c (id INT KEY) WITH (kafka_topic='people', value_format='AVRO')`:            "ID* FIRSTNAME",
		`STREAM d WITH (kafka_topic='people', value_format='AVRO', value_schema_id=2)`:      "firstName",
		`STREAM e (age INT) WITH (kafka_topic='unregistered', format='AVRO', partitions=1)`: "AGE",
	} {
		if got := names(s.must("CREATE " + definition + ";").defined.Columns); got != want {
			t.Errorf("CREATE %s\n got %s\nwant %s", definition, got, want)
		}
	}
	if got, want := s.Catalog.Source("WRITER").Key.FullName, serde.AvroKeyName("WRITER"); got != want {
		t.Errorf("the key record is %s, want %s", got, want)
	}
}

func TestAlterLeavesTheOldDefinitionAlone(t *testing.T) {
	s := newShop(t)
	before := s.Catalog.Clone()
	s.must(`ALTER STREAM payments ADD COLUMN fee INT, ADD COLUMN paid DATE;`)
	for c, want := range map[*catalog.Catalog]string{before: "ID* METHOD", s.Catalog: "ID* METHOD FEE PAID"} {
		if got := names(c.Source("PAYMENTS").Columns); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestInsertValuesFillsColumnsByName(t *testing.T) {
	record := newShop(t).must(`INSERT INTO orders (total, ROWTIME, id) VALUES (2 + 1, 500, 7);`).record
	if cents, _ := record.Value[2].Unscaled(); cents != 300 || record.Key[0].Int() != 7 || !record.Value[0].IsNull() || !record.HasTime || record.Time != 500 {
		t.Errorf("got %+v", record)
	}
	if newShop(t).must(`INSERT INTO payments VALUES (1, 'card');`).record.HasTime {
		t.Error("a row without ROWTIME has a time")
	}
}
