package kafka

import (
	"errors"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/storage/broker"
)

func TestProduceReportsARecordThatKgoRefusesAtOnce(t *testing.T) {
	b, err := broker.Start(broker.Config{NoListener: true})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	client, err := kgo.NewClient(append(b.ClientOptions(), kgo.ManualFlushing(), kgo.BrokerMaxWriteBytes(1<<20))...)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	records := []*kgo.Record{{Topic: "t", Value: make([]byte, 2<<20)}}
	if err := produce(t.Context(), client, slices.Values(records)); !errors.Is(err, kerr.MessageTooLarge) {
		t.Errorf("got %v", err)
	}
}
