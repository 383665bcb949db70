package joiner_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// padded starts a query that writes a string of n letters for each record n, to a topic with this limit.
func (s service) padded(h *harness, maxMessageBytes string) {
	must(h.admin().CreateTopic(h.ctx, 1, 1, map[string]*string{"max.message.bytes": &maxMessageBytes}, s.id+"padded"))
	h.exec(`CREATE STREAM sizes (n INT) WITH (kafka_topic='${p}sizes', value_format='JSON', partitions=1);
		CREATE STREAM padded WITH (kafka_topic='${p}padded') AS SELECT RPAD('', n, 'x') AS text FROM sizes;`)
}

func TestResultsMayBeAsLargeAsTheirTopicAllows(t *testing.T) {
	onEachBroker(t, func(s service) {
		h := s.start("a", nil)
		s.padded(h, "5000000")
		h.exec("INSERT INTO sizes VALUES (4000000);")
		h.settle()
		h.wantRows("SELECT LEN(text) FROM padded;", "4000000")
	})
}

func TestBatchesFitATopicWithALowLimit(t *testing.T) {
	onEachBroker(t, func(s service) {
		h := s.start("a", nil)
		s.padded(h, "2000")
		var records []*kgo.Record
		for range 50 {
			records = append(records, &kgo.Record{Value: []byte(`{"n": 500}`)})
		}
		h.produce(s.id+"sizes", records...)
		h.settle()
		equal(s, len(h.read(h.open("SELECT LEN(text) FROM padded;"), -1)), 50)
	})
}

func TestAResultThatIsTooLargeFailsItsQuery(t *testing.T) {
	h := newHarness(t)
	h.exec(`CREATE STREAM sizes (n INT) WITH (kafka_topic='sizes', value_format='JSON', partitions=1);
		CREATE STREAM padded AS SELECT RPAD('', n, 'x') AS text FROM sizes;`)
	h.produce("sizes", &kgo.Record{Value: []byte(`{"n": 3000000}`)}, &kgo.Record{Value: []byte(`{"n": 1}`)})
	if err := h.Settle(h.ctx); err == nil || !strings.Contains(err.Error(), "sizes[0] at offset 0") || !strings.Contains(err.Error(), "raise its max.message.bytes") {
		t.Errorf("got %v", err)
	}
	h.wantRows("SELECT LEN(text) FROM padded;")
}
