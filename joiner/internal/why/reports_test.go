package why_test

import (
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner"
)

// These replay problems that people have reported with ksqlDB.

func TestWhyTheCustomerCameLater(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(1))
	h.put("customers", "c1", `{"name":"Ana"}`, 2000)
	h.put("orders", "c1", `{"oid":"o1"}`, 1000)
	h.put("orders", "c1", `{"oid":"o2"}`, 3000)
	h.exec(enrich)
	missed := h.wantCause("enriched", "orders:0:0", "key-arrived-later", "1000 ms later", "customers[0]@0")
	equal(t, missed.Rows, []string{`{"CID":"c1","OID":"o1","NAME":null}`})
	met := h.wantCause("enriched", "orders[0]@1", "")
	equal(t, met.Rows, []string{`{"CID":"c1","OID":"o2","NAME":"Ana"}`})
	equal(t, met.Met, []joiner.Place{{Topic: "customers"}})
	mentions(t, h.why("enriched", joiner.Question{}).String(), "1 matched, 1 missed", "key-arrived-later: 1 record of ORDERS")
}

func TestWhyFollowsTheOrderOfWritingAndNotOnlyTimestamps(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(1) + enrich)
	h.put("orders", "c1", `{"oid":"o1"}`, 5000)
	h.put("customers", "c1", `{"name":"Ana"}`, 1000)
	h.put("customers", "c2", `{"name":"Bo"}`, 9000)
	h.put("orders", "c2", `{"oid":"o2"}`, 6000)
	h.wantRows("SELECT oid, name FROM enriched;", "o1|null", "o2|Bo")
	h.wantCause("enriched", "orders:0:0", "key-arrived-later", "after the query had processed this record")
	h.wantCause("enriched", "orders:0:1", "", "met customers[0]@1")
}

func TestWhyATableWithoutKeysIsEmpty(t *testing.T) {
	h := newHarness(t)
	h.createTopics(1, "customers")
	h.exec(ordersAndCustomers(1) + enrich)
	h.put("customers", null, `{"id":"c1","name":"Ana"}`, 1000)
	h.put("orders", "c1", `{"oid":"o1"}`, 2000)
	h.wantCause("enriched", "customers:0:0", "null-key", "skipped it for a null key", "has a field id")
	h.wantCause("customers", "customers:0:0", "null-key", "has a field id")
	h.wantCause("enriched", "orders:0:0", "null-key", "customers[0]@0", "field id", "PARTITION BY id")
}

func TestWhyNamesKeysThatLookAlike(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(1) + enrich)
	for i, key := range []string{`Struct{id=c1}`, `{"id":"c1"}`, `"c1"`} {
		h.put("customers", key, `{"name":"Ana"}`, int64(1000+i))
	}
	h.put("orders", "c1", `{"oid":"o1"}`, 2000)
	message := h.wantCause("enriched", "orders:0:0", "key-looks-alike").Message
	parts := strings.Split(message, "customers[0]@")
	if len(parts) != 4 {
		t.Fatalf("want three near misses: %s", message)
	}
	mentions(t, parts[1], "Struct{id=c1}", "ExtractField$Key and field=id")
	mentions(t, parts[2], `{"id":"c1"}`, "KEY_FORMAT='JSON'")
	mentions(t, parts[3], "`\"c1\"`", "KEY_FORMAT='JSON'")
}

func TestWhyAnAvroKeyIsNotText(t *testing.T) {
	h := newHarness(t)
	key := h.avro("customers-key", `"string"`, "\x04c1")
	h.exec(ordersAndCustomers(1) + enrich)
	h.put("customers", key, `{"name":"Ana"}`, 1000)
	h.put("orders", "c1", `{"oid":"o1"}`, 2000)
	h.wantCause("enriched", "orders:0:0", "key-looks-alike", "starts with 00 and the id of schema 1", "KEY_FORMAT='AVRO'")
}

func TestWhyANumberIsNotItsText(t *testing.T) {
	for _, c := range []struct{ keyType, order, customer string }{
		{"STRING", "7", "\x00\x00\x00\x07"},
		{"INT", "\x00\x00\x00\x07", "7"},
		{"INT", "\x00\x00\x04\xd2", "1234"}, // four letters decode as some INT
		{"BIGINT", "\x00\x00\x00\x00\x00\x00\x00\x07", "\x00\x00\x00\x07"},
	} {
		h := newHarness(t)
		h.exec(strings.NewReplacer("cid STRING", "cid "+c.keyType, "(id STRING", "(id "+c.keyType).Replace(ordersAndCustomers(1)) + enrich)
		h.put("customers", c.customer, `{"name":"Ana"}`, 1000)
		h.put("orders", c.order, `{"oid":"o1"}`, 2000)
		h.wantCause("enriched", "orders:0:0", "key-looks-alike", "binary number")
	}
}

func TestLibrdkafkaAndJavaPlaceAKeyApart(t *testing.T) {
	for _, setting := range []string{"", "SET 'brooklet.misplaced.keys'='keep';"} {
		h := newHarness(t)
		h.exec(setting + ordersAndCustomers(3) + enrich)
		h.putAt("customers", 2, "c1", `{"name":"Ana"}`, 1000)
		h.putAt("customers", 2, "c3", `{"name":"Cy"}`, 2000)
		for i, key := range []string{"c1", "c3"} {
			h.putAt("orders", int32(crc32.ChecksumIEEE([]byte(key))%3), key, `{"oid":"o`+key[1:]+`"}`, int64(3000+i))
		}
		diagnosis := []string{"customers[2]", "orders fits librdkafka's CRC32", "customers fits Java's murmur2", "partitioner=murmur2_random"}
		if setting == "" {
			h.wantRows("SELECT * FROM enriched;", "c1|o1|Ana", "c3|o3|Cy")
			h.wantFinding("misplaced-key", append(diagnosis, `"c3"`, "ksqlDB", "would lose")...)
			mentions(t, h.why("enriched", joiner.Question{}).String(), diagnosis...)
			continue
		}
		h.wantRows("SELECT * FROM enriched;", "c1|o1|Ana", "c3|o3|null")
		h.wantCause("enriched", "orders:0:0", "misplaced-key", diagnosis...)
		equal(t, h.findings(""), nil)
	}
}

func TestWhyValuesCannotBeRead(t *testing.T) {
	h := newHarness(t)
	first := h.avro("orders-value", `{"type":"record","name":"O","fields":[{"name":"oid","type":"string"}]}`, "\x04o1")
	h.exec("CREATE STREAM orders (cid STRING KEY) WITH (KAFKA_TOPIC='orders', VALUE_FORMAT='AVRO', PARTITIONS=1);")
	for i, value := range []string{first, `{"oid":"o2"}`, "\x04o3", first[:6] + "o4"} {
		h.put("orders", "c1", value, int64(1000+i))
	}
	rows := h.open("SELECT oid FROM orders EMIT CHANGES;")
	equal(t, h.read(rows, 2), []string{"o1", "o4"})
	for _, name := range []string{"orders", rows.ID} {
		h.wantCause(name, "orders:0:1", "undecodable", "look like JSON")
		h.wantCause(name, "orders:0:2", "undecodable", "do not begin with a schema id", "Avro written without the registry")
		h.wantCause(name, "orders:0:3", "")
	}
}

func TestWhyAnUnmatchedRowWaits(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(1) + "CREATE STREAM pays (cid STRING KEY, pid STRING)" + with("pays", 1) + `
		CREATE STREAM paid AS SELECT o.cid AS cid, o.oid, p.pid FROM orders o
		LEFT JOIN pays p WITHIN 10 SECONDS GRACE PERIOD 2 SECONDS ON o.cid = p.cid;`)
	h.put("orders", "c1", `{"oid":"o1"}`, 1000)
	equal(t, h.wantCause("paid", "orders:0:0", "window-open", "waits for stream time to pass 13000").RowCount, 0)
	h.put("orders", "c3", `{"oid":"o3"}`, 100000)
	equal(t, h.wantCause("paid", "orders:0:0", "no-such-key").Rows, []string{`{"CID":"c1","OID":"o1","PID":null}`})
	h.put("orders", "c4", `{"oid":"o4"}`, 2000)
	h.put("pays", "c4", `{"pid":"p4"}`, 2000)
	h.wantCause("paid", "orders:0:2", "outside-window", "raise GRACE PERIOD")
	h.put("pays", "c3", `{"pid":"p3"}`, 110250)
	h.wantCause("paid", "orders:0:1", "outside-window", "250 ms outside", "pass 112000")
}

func TestPartitionByLosesADeletion(t *testing.T) {
	h := newHarness(t)
	h.exec("CREATE STREAM src (id STRING KEY, code STRING)" + with("src", 1) + `
		CREATE STREAM by_upper AS SELECT UCASE(id), code FROM src PARTITION BY UCASE(id);
		CREATE STREAM by_code AS SELECT * FROM src PARTITION BY code;`)
	h.put("src", "c1", `{"code":"x9"}`, 1000)
	h.put("src", null, null, 1500)
	equal(t, h.findings(""), nil)
	h.put("src", "c1", null, 2000)
	h.wantFinding("delete-lost", `a deletion of "c1" was lost at PARTITION BY`)
	equal(t, len(h.findings("")), 1)
	mentions(t, h.why("by_code", joiner.Question{}).String(), "delete-lost: src[0]@2")
}

func TestWhyTellsOfConnectShapesWithADeclarationThatWorks(t *testing.T) {
	const schema = `{"schema":{"type":"struct"},"payload":`
	for _, c := range []struct{ cause, key, value, advice, columns, format, query, want string }{
		{"wrapped-json", "1", schema + `{"price":1.5}}`, "value.converter.schemas.enable=false",
			"PAYLOAD STRUCT<`PRICE` DECIMAL(4, 2)>", "", "payload->price", "1.50"},
		{"change-envelope", "1", `{"before":null,"after":{"price":1.5},"op":"c"}`, "ExtractNewRecordState",
			"AFTER STRUCT<`PRICE` DECIMAL(4, 2)>, OP STRING", "", "after->price", "1.50"},
		{"struct-key", `{"id":7}`, `{"price":1.5}`, "ExtractField$Key", "K STRUCT<`ID` INTEGER> PRIMARY KEY", "KEY_FORMAT='JSON'", "k->id", "7"},
		{cause: "struct-key", key: `Struct{id=7}`, value: `{"price":1.5}`, advice: "ExtractField$Key and field=id"},
		{cause: "wrapped-json", key: schema + `7}`, value: `{"price":1.5}`, advice: "key.converter.schemas.enable=false"},
		{cause: "base64-decimal", key: "1", value: `{"price":"AJY="}`, advice: "decimal.format=NUMERIC"},
	} {
		h := newHarness(t)
		h.exec("CREATE TABLE items (k STRING PRIMARY KEY, price DECIMAL(4, 2))" + with("items", 1))
		h.put("items", c.key, c.value, 1000)
		findings := h.why("items", joiner.Question{}).Findings
		if !slices.EqualFunc(findings, []string{c.cause}, func(f joiner.Diagnosis, cause string) bool { return f.Cause == cause }) {
			t.Fatalf("want %s, got %v", c.cause, findings)
		}
		if mentions(t, findings[0].Message, c.advice, c.columns, c.format); c.columns == "" {
			continue
		}
		columns, settings := "k STRING PRIMARY KEY, "+c.columns, ""
		if c.format != "" {
			columns, settings = c.columns+", price DOUBLE", ", "+c.format
		}
		h.exec("CREATE TABLE fixed (" + columns + ") WITH (KAFKA_TOPIC='items', VALUE_FORMAT='JSON'" + settings + ");")
		equal(t, h.read(h.open("SELECT "+c.query+" FROM fixed EMIT CHANGES LIMIT 1;"), 1), []string{c.want})
		equal(t, h.why("fixed", joiner.Question{}).Findings, nil)
	}
}
