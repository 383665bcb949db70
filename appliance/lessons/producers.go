package lessons

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// produceByCRC32 writes lines of KEY:VALUE where librdkafka's default partitioner puts them.
func (l *Lab) produceByCRC32(ctx context.Context, topic string, in io.Reader, out io.Writer) error {
	engine := l.appliance.Engine()
	_, partitions, err := engine.Locate(ctx, topic)
	if err != nil {
		return err
	}
	text, _ := io.ReadAll(in) // it is a string
	var records []*kgo.Record
	for line := range strings.Lines(string(text)) {
		key, value, found := strings.Cut(strings.TrimSpace(line), ":")
		if !found {
			return fmt.Errorf("nothing was written, since %q is not KEY:VALUE", line)
		}
		partition := crc32.ChecksumIEEE([]byte(key)) % uint32(partitions)
		records = append(records, &kgo.Record{Key: []byte(key), Value: []byte(value), Partition: int32(partition)})
	}
	if err := engine.Produce(ctx, topic, 0, records...); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Wrote to %s, placing each key by its CRC32.\n", topic)
	return err
}

// change is a statement in PostgreSQL, with the records that a Connect worker writes for it through Debezium.
type change struct {
	Name, SQL string
	Records   []struct {
		Topic      string
		Key, Value json.RawMessage
	}
}

// replayWorker writes the records of one change in texts/debezium.json.
func (l *Lab) replayWorker(ctx context.Context, name string, out io.Writer) error {
	var file struct{ Changes []change }
	data, _ := texts.ReadFile("texts/debezium.json") // without it, the next line fails
	if err := json.Unmarshal(data, &file); err != nil {
		return err
	}
	var names []string
	for _, c := range file.Changes {
		if c.Name == name {
			fmt.Fprintln(out, "In PostgreSQL:", c.SQL)
			return l.writeChange(ctx, c)
		}
		names = append(names, c.Name)
	}
	return fmt.Errorf("the worker has no change %q: choose from %s", name, strings.Join(names, ", "))
}

func (l *Lab) writeChange(ctx context.Context, c change) error {
	engine := l.appliance.Engine()
	for _, r := range c.Records {
		record := &kgo.Record{Key: r.Key, Value: r.Value}
		if string(r.Value) == "null" {
			record.Value = nil
		}
		partitions, err := engine.EnsureTopic(ctx, r.Topic, 1)
		if err == nil {
			err = engine.Produce(ctx, r.Topic, partitions, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
