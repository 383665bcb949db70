package browsertest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
)

// inserts returns an INSERT for each line of "source second key value", where seconds count from nine in the morning.
func inserts(lines string) (sql string) {
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		var source, key, value string
		var second int64
		must(fmt.Sscan(line, &source, &second, &key, &value))
		column := map[string]string{"customers": "tier", "orders": "item", "payments": "card"}[source]
		sql += fmt.Sprintf("INSERT INTO %s (rowtime, name, %s) VALUES (%d, '%s', '%s');\n", source, column, 1772355600000+1000*second, key, value)
	}
	return sql
}

const shop = `
	CREATE TABLE customers (name STRING PRIMARY KEY, tier STRING) WITH (kafka_topic='customers', partitions=3, value_format='JSON');
	CREATE STREAM orders (name STRING KEY, item STRING) WITH (kafka_topic='orders', partitions=3, value_format='JSON');
	CREATE STREAM payments (name STRING KEY, card STRING) WITH (kafka_topic='payments', partitions=3, value_format='JSON');`

func TestAMissedJoinShowsItsCause(t *testing.T) {
	p := open(t, appliance.Config{})
	p.click("nav a", "Joins")
	p.see(".empty", "No join is running")
	p.picture("joins-empty")
	p.sql(shop + `CREATE STREAM rated_orders AS SELECT o.name AS name, item, tier FROM orders o LEFT JOIN customers c ON o.name = c.name;`)
	p.see(".legend", "No records yet")
	p.picture("joins-idle")

	p.sql(inserts(`
		customers 0 mina gold
		customers 2 omar silver
		customers 3 ines silver
		orders 10 mina tea
		orders 14 omar rice
		customers 20 theo bronze
		orders 31 ines plums
		orders 38 jun noodles
		orders 40 theo bread
		customers 52 jun gold
		orders 60 mina kimchi
		orders 71 jun tea
		customers 80 omar gold
		orders 85 Theo figs
		orders 93 omar dates`))
	p.count(".chip", 15)
	p.count(".link.met", 7)
	p.see(".halves", `omar{"TIER":"gold"}`)
	p.picture("joins-full")
	p.click(".chip.missed", "jun")
	p.see(".detail .notice", "key-arrived-later")
	p.see(".detail .notice", "customers[0]@1")
	p.count(".link.near", 1)
	p.see(".halves", `omar{"TIER":"silver"}`)
	p.seeNo(".halves td", "jun")
	p.picture("joins-missed")
	p.press(kb.ArrowRight)
	p.see(".detail", `"ITEM": "bread"`)
	p.press(kb.Escape)
	p.click(".detail button", "key-looks-alike")
	p.see(".detail", "Theo")

	p.fill("input[type=search]", "omar")
	p.count(".chip", 4)
}

func TestSteppingAWindowJoin(t *testing.T) {
	p := open(t, appliance.Config{})
	p.sql(shop + `CREATE STREAM paid AS SELECT o.name AS name, item, card
		FROM orders o JOIN payments p WITHIN 10 SECONDS GRACE PERIOD 5 SECONDS ON o.name = p.name;`)
	p.visit("#/joins")
	p.click("button", "Pause")
	p.see(".badge", "paused")
	p.click("button", "Step")
	p.see(".notice", "No record is waiting")
	p.sql(inserts(`
		orders 0 mina tea
		orders 2 omar rice
		payments 5 mina visa
		payments 30 omar debit
		orders 31 mina figs`))
	p.count(".chip.pending", 5)
	for pending := 4; pending >= 2; pending-- {
		p.count(".link.met", 0)
		p.click("button", "Step")
		p.count(".chip.pending", pending)
	}
	p.count(".link.met", 1)
	p.see(".detail", `"CARD": "visa"`)
	p.see(".halves", "10 s before")
	p.count(".window", 1)
	p.picture("joins-window")
	p.click("button", "Resume")
	p.count(".chip.pending", 0)
	p.click(".chip.missed", "omar")
	p.see(".detail .notice", "outside-window")
}

// The view's short search does not reach the start of this table.
func TestAnOldPartnerIsNotShownAsAMiss(t *testing.T) {
	p := open(t, appliance.Config{})
	p.sql(shop + `CREATE STREAM rated AS SELECT o.name AS name, tier FROM orders o JOIN customers c ON o.name = c.name;`)
	customers := make([]*kgo.Record, 90_000)
	for n := range customers {
		customers[n] = &kgo.Record{Topic: "customers", Key: fmt.Append(nil, "c", n), Value: []byte(`{"tier":"gold"}`)}
	}
	p.produce(customers...)
	p.sql(`INSERT INTO orders VALUES ('c0', 'tea'); INSERT INTO orders VALUES ('c80000', 'rice');`)
	p.visit("#/joins")
	p.see(".chip.stored", "c80000")
	p.count(".link.met", 1)
	p.count(".chip.missed", 0)
	p.click(".chip.untraced", "c0")
	p.see(".detail .notice", "matched")
	p.picture("joins-traced")
}
