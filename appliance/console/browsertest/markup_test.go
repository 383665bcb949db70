package browsertest

import (
	"encoding/json"
	"fmt"
	"net/url"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/appliance"
)

func TestMarkupShowsAsText(t *testing.T) {
	markup := func(place string) string { return `<b id=planted onclick=alert(1)>` + place + `</b>&amp;` }
	p := open(t, appliance.Config{})
	shows := func(selector string, places ...string) {
		t.Helper()
		for _, place := range places {
			p.see(selector, markup(place))
		}
		p.await(`!document.getElementById("planted")`)
	}
	p.sql(fmt.Sprintf("CREATE STREAM s (k STRING KEY, `%s` STRING) WITH (kafka_topic='s', partitions=1, value_format='DELIMITED');", markup("column")))
	p.produce(&kgo.Record{
		Topic: "s", Key: []byte(markup("key")), Value: []byte(markup("value") + "\u202e"),
		Headers: []kgo.RecordHeader{{Key: markup("header"), Value: []byte(markup("header value"))}},
	})
	doc, _ := json.Marshal(markup("doc"))
	schema := sr.Schema{Schema: `{"type":"record","name":"R","fields":[{"name":"f","type":"int","doc":` + string(doc) + `}]}`}
	if _, err := p.Schemas().RegisterSchema(t.Context(), markup("subject"), schema, -1, -1); err != nil {
		t.Fatal(err)
	}

	p.visit("#/topics/s")
	shows(".records td", "key", "value")
	p.see(".records td", `\u202e`)
	p.click(".records tbody tr", "")
	shows(".detail", "key", "value", "header", "header value")

	p.visit("#/schemas/" + url.PathEscape(markup("subject")))
	shows(".links", "subject")
	shows(".content", "subject", "doc")
	p.click(".tabs a", "Evolve")
	p.fill(".editor textarea", `{"type":"`+markup("type")+`"}`)
	shows(".verdict .bad", "type")

	p.sql(`CREATE TABLE t (id STRING PRIMARY KEY, v STRING) WITH (kafka_topic='t', partitions=1, value_format='JSON');
		SET 'auto.offset.reset'='earliest'; CREATE STREAM j AS SELECT * FROM s LEFT JOIN t ON k = id;`)
	p.visit("#/joins")
	p.click(".chip.missed", "")
	shows(".detail .notice", "key")
	shows(".detail .facts", "key", "value")

	p.visit("#/sql")
	p.see(".vertex", "S")
	p.fill(".editor textarea", "SELECT * FROM s;")
	p.click("button", "Run all")
	shows(".results", "column", "key", "value")
	p.fill(".editor textarea", "SELECT `"+markup("error")+"` FROM s;")
	shows(".notice", "error")

}
