package browsertest

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
)

func (p *page) client() *kgo.Client {
	p.Helper()
	client, err := kgo.NewClient(p.ClientOptions()...)
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(client.Close)
	return client
}

func (p *page) produce(records ...*kgo.Record) {
	p.Helper()
	if err := p.client().ProduceSync(p.Context(), records...).FirstErr(); err != nil {
		p.Fatal(err)
	}
}

func TestTopics(t *testing.T) {
	p := open(t, appliance.Config{})
	p.see(".empty", "No topics yet")
	p.seeNo("nav a", "Connectors")
	p.picture("topics-empty")
	p.click("button", "New")
	p.fill("[name=name]", "not a name")
	p.click("dialog button", "Create")
	p.see("dialog .notice", "did not create")
	p.fill("[name=name]", "visits")
	p.press(kb.Enter)
	p.see(".empty", "No records yet")

	p.sql(`CREATE STREAM visits (id BIGINT KEY, name STRING, pages INT) WITH (kafka_topic='visits', value_format='AVRO');`)
	p.click("button", "Produce")
	p.fill("[name=key]", "9007199254740993")
	p.fill("dialog .editor textarea", `{"NAME": "민아", "PAGES": "many"}`)
	p.fill("[name=headers]", "trace=abc")
	p.fill("[name=timestamp]", "2026-03-01 09:30")
	p.click("dialog button", "Write")
	p.see("dialog .notice", "PAGES")
	p.picture("topics-produce")
	p.fill("dialog .editor textarea", `{"NAME": "민아", "PAGES": 3}`)
	p.click("dialog button", "Write")
	p.see(".notice", "at offset 0")
	p.click(".records tbody tr", "민아")
	for _, text := range []string{"9007199254740993", "AVRO", "schema id 1", "2026-03-01 09:30:00.000", "abc"} {
		p.see(".detail", text)
	}
	p.click(".detail summary", "Raw: 8 bytes")
	p.see(".detail pre", "00 20 00 00 00 00 00 01")

	p.click("label", "Live")
	script := ""
	for n := range 70 {
		script += fmt.Sprintf("INSERT INTO visits VALUES (%d, 'visitor %d', %d);", n%9, n, n*7%12)
	}
	p.sql(script)
	p.see(".records tbody", `"visitor 69"`)
	p.seeNo(".records tbody", "민아")
	p.picture("topics-full")
	p.click("button", "Older")
	p.see(".records tbody", "민아")

	p.click(".tabs a", "Partitions")
	p.count("progress", 3)
	p.picture("topics-partitions")
	var offsets kadm.Offsets
	for partition := range int32(3) {
		offsets.AddOffset("visits", partition, 1, -1)
	}
	if err := kadm.NewClient(p.client()).CommitAllOffsets(t.Context(), "billing", offsets); err != nil {
		t.Fatal(err)
	}
	p.click(".tabs a", "Groups")
	p.see(".card", "68 behind")
	p.picture("topics-groups")
}

const notes = `CREATE STREAM notes (text STRING) WITH (kafka_topic='notes', partitions=1, value_format='JSON');
	INSERT INTO notes VALUES ('first'); INSERT INTO notes VALUES ('second');`

func TestAnAnswerDuringAClickDoesNotLoseIt(t *testing.T) {
	p := open(t, appliance.Config{})
	p.sql(notes)
	p.visit("#/topics/notes")
	x, y := p.locate(".records tbody tr", "first")
	mouse := func(event input.DispatchMouseEventType) {
		p.do(chromedp.MouseEvent(event, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
	mouse(input.DispatchMouseEventTypeMousePressed)
	p.choose("[aria-label=Partition]", "0")
	p.await(`performance.getEntriesByType("resource").some(({name}) => name.includes("partition=0"))`)
	p.awaitDrawing()
	mouse(input.DispatchMouseEventTypeMouseReleased)
	p.see(".detail", `"first"`)
}

func TestKeyboardReachesARecord(t *testing.T) {
	p := open(t, appliance.Config{})
	p.sql(notes)
	tabTo := func(selector string) {
		t.Helper()
		for range 30 {
			if p.press(kb.Tab); string(p.await(`[document.activeElement.matches(%s)]`, selector)) == "[true]" {
				return
			}
		}
		t.Fatalf("Tab does not reach %s", selector)
	}
	p.see(".links a", "notes")
	tabTo("input[type=search]")
	p.press("not" + kb.ArrowDown + kb.Enter)
	p.see(".records tbody", "first")
	tabTo(".records tbody tr")
	p.press(kb.ArrowDown + kb.Enter)
	p.see(".detail", `"first"`)
}
