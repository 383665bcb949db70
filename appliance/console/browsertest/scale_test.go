package browsertest

import (
	"context"
	"encoding/binary"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/appliance"
)

const shoppers = 1000

// openShop returns a console over a topic of orders that a query joins to shoppers, and 10,000 subjects.
func openShop(t testing.TB, orders int) (p *page, write func(count int)) {
	p = open(t, appliance.Config{})
	p.sql(`CREATE TABLE shoppers (id INT PRIMARY KEY, n INT) WITH (kafka_topic='shoppers', partitions=4, value_format='JSON');
		CREATE STREAM orders (shopper INT KEY, n INT) WITH (kafka_topic='orders', partitions=4, value_format='JSON');
		CREATE STREAM joined AS SELECT shopper, orders.n AS n FROM orders JOIN shoppers ON shopper = id;`)
	// Records of one millisecond have no order across partitions, so each gets its own.
	client, written, clock := p.client(), 0, time.Now().Add(-24*time.Hour)
	writeTo := func(topic string, count int) {
		for end := written + count; written < end; written++ {
			key := binary.BigEndian.AppendUint32(nil, uint32(written%shoppers))
			clock = clock.Add(time.Millisecond)
			client.Produce(context.Background(), &kgo.Record{Topic: topic, Key: key, Value: fmt.Appendf(nil, `{"n":%d}`, written), Timestamp: clock}, nil)
		}
		must(0, client.Flush(context.Background()))
	}
	writeTo("shoppers", shoppers)
	written = 0
	writeTo("orders", orders)
	for n := range 10_000 {
		must(p.Schemas().RegisterSchema(t.Context(), fmt.Sprintf("subject-%04d", n), sr.Schema{Schema: `"int"`}, -1, -1))
	}
	p.sql("")
	return p, func(count int) { writeTo("orders", count) }
}

func TestPagesStaySmall(t *testing.T) {
	p, write := openShop(t, 100_000)
	small := func() { p.await(`document.querySelectorAll("*").length < 5000`) }
	p.visit("#/topics/orders")
	p.see(".heading", "100,000 records")
	write(50_000)
	p.see(".heading", "150,000 records")
	p.see(".records td:last-child", ":149999}")
	small()

	p.visit("#/schemas")
	p.see(".sidebar", "200 of 10,000 subjects")
	small()
	p.fill("input[type=search]", "9876")
	p.click(".links a", "subject-9876")
	p.see(".heading", "version 1")

	p.sql("")
	p.visit("#/joins")
	p.see(".chip.matched", "999")
	p.click("button", "older record")
	p.click(".chip.stored", "")
	write(1000)
	p.see(".badge", "held for the chosen record")
	p.click("button", "Close")
	p.seeNo(".badge", "held")
	small()

	p.visit("#/sql")
	p.fill(".editor textarea", "SELECT * FROM orders;")
	p.click("button", "Run all")
	p.see(".results", "the last 1,000 of 151,000 rows")
	small()
}

// BenchmarkAtScale times each page over five million records, with 50,000 more each second.
// It reports how long a page takes to show its data, and then for five seconds its longest wait for a frame
// and the share of a core that its thread takes.
func BenchmarkAtScale(b *testing.B) {
	p, write := openShop(b, 5_000_000)
	must(chromedp.Call(p.ctx, performance.Enable, performance.EnableParams{}))
	ctx, stop := context.WithCancel(b.Context())
	var writing sync.WaitGroup
	defer writing.Wait()
	defer stop()
	writing.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ctx.Err() == nil; <-tick {
			write(1000)
		}
	})
	for _, step := range []struct {
		name string
		show func()
	}{
		{"tail", func() { p.visit("#/topics/orders"); p.see(".records td", `"n"`) }},
		{"offset", func() { p.fill("input[type=number]", "600000"); p.press("\r"); p.see(".records td", "600,000") }},
		{"subjects", func() { p.visit("#/schemas"); p.see(".sidebar", "10,000 subjects") }},
		{"search", func() { p.fill("input[type=search]", "9876"); p.see(".links a", "subject-9876") }},
		{"join", func() { p.visit("#/joins"); p.see(".chip.matched", "") }},
		{"query", func() {
			p.visit("#/sql")
			p.fill(".editor textarea", "SELECT * FROM orders EMIT CHANGES;")
			p.click("button", "Run all")
			p.see(".results td", "")
		}},
	} {
		began := time.Now()
		step.show()
		b.ReportMetric(float64(time.Since(began).Milliseconds()), step.name+"-shown-ms")
		began, used := time.Now(), p.threadSeconds()
		longest := p.await(`await (async () => {
			let longest = 0;
			for (let last = performance.now(), end = last + 5000; last < end; last = performance.now()) {
				await new Promise(requestAnimationFrame);
				longest = Math.max(longest, performance.now() - last);
			}
			return longest;
		})()`)
		b.ReportMetric(must(strconv.ParseFloat(string(longest), 64)), step.name+"-frame-ms")
		b.ReportMetric(100*(p.threadSeconds()-used)/time.Since(began).Seconds(), step.name+"-cpu-%")
		p.picture("scale-" + step.name)
	}
	b.ReportMetric(0, "ns/op")
}

func (p *page) threadSeconds() float64 {
	for _, metric := range must(chromedp.Call(p.ctx, performance.GetMetrics, cdp.Empty{})).Metrics {
		if metric.Name == "ThreadTime" {
			return metric.Value
		}
	}
	p.Fatal("the browser does not report its thread's time")
	return 0
}
