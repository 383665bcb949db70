package records

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/go-faster/jx"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/words"
)

// maxComplaints limits how many bad lines are explained one by one.
const maxComplaints = 20

// Producer writes an input's entries to a topic.
type Producer struct {
	Topic      string
	Key, Value *Codec
	// Declared applies to all but the records that consume has printed, which keep their bytes.
	Declared Declaration
	// KeyField names the member of each value that is its key; by default the declared key column,
	// where a value has it. It stays in the value, unless the schema lacks it.
	KeyField string
	// Omit names members to leave out of each value.
	Omit []string
	// Values takes each entry as a value, even one that looks like a whole record.
	Values bool
	// Repartition places whole records by their keys, and not in the partitions that they name.
	Repartition bool
	// Partitions is for a topic that has to be created. With 0 it is that of the records' own topic, or the broker's default.
	Partitions int32
	// StartAt is the first line to write; in a JSON file, the first entry.
	StartAt int
	// SkipBad goes on after a bad line. DryRun does too, and writes nothing.
	SkipBad, DryRun bool
	Messages        io.Writer

	fields      []row.Field // of the value's schema
	keyName     string      // KeyField, or its default
	keepsKey    bool
	wholeRecord *bool // decided by the first entry
	// Scratch for takeApart.
	rest  []byte
	names [][]byte
}

// Run writes the input, up to its first bad line. Its error says what was written and what was not.
func (p *Producer) Run(ctx context.Context, options []kgo.Opt, in Input) error {
	out, err := newSink(options, p.Topic)
	if err != nil {
		return err
	}
	p.fields = p.Value.fields(ctx)
	p.keyName = cmp.Or(p.KeyField, p.Declared.keyColumn().Name)
	p.keepsKey = p.fields == nil || findField(p.fields, p.keyName) >= 0
	var result outcome
	for e := range p.entries(ctx, in) {
		if result.byOrdinal = e.ordinal > 0; e.place() < p.StartAt && !e.last {
			continue
		}
		if ctx.Err() != nil || out.failed.Load() {
			if result.stoppedAt = e.place(); ctx.Err() != nil {
				result.cause = fmt.Errorf("interrupted (%w)", ctx.Err())
			}
			break
		}
		if e.err == nil {
			e.last, e.err = p.write(ctx, out, e)
		}
		if e.err == nil {
			result.good++
			continue
		}
		e.err = fmt.Errorf("%s: %w", e.where(in.Name), e.err)
		if e.last || !p.SkipBad && !p.DryRun {
			result.stoppedAt, result.cause, result.skippable = e.place(), e.err, !e.last
			break
		}
		if result.bad.add(e.place()); result.bad.count <= maxComplaints {
			p.say("%v", e.err)
		}
	}
	out.finish(ctx, &result)
	if result.cause == nil && result.bad.count > 0 {
		result.cause = fmt.Errorf("%s has %s", in.Name, words.Count(result.bad.count, "bad record"))
	}
	summary, whole := result.summary(p.Topic, p.DryRun)
	if !whole {
		return errors.Join(result.cause, errors.New(summary))
	}
	p.say("%s", summary)
	return nil
}

func (p *Producer) say(format string, args ...any) {
	fmt.Fprintln(p.Messages, render.Text(fmt.Sprintf(format, args...)))
}

func (p *Producer) entries(ctx context.Context, in Input) iter.Seq[entry] {
	switch text, layout := in.open(); layout {
	case "json":
		return elements(text)
	case "csv":
		p.Values = true
		s := &sheet{fields: p.columns(), decimalComma: in.DecimalComma, note: p.say}
		if p.fields == nil && s.fields != nil {
			s.unread = func(heading string) {
				if !slices.ContainsFunc(p.Omit, func(field string) bool { return sameName(heading, field) }) {
					p.say("%s has no column for the heading %q, so its queries will not see those cells.", p.Declared.Name, heading)
				}
			}
		}
		if p.fields != nil {
			s.fits = func(object []byte) bool {
				_, _, err := p.encode(ctx, object)
				return err == nil
			}
		}
		return func(yield func(entry) bool) { s.entries(text, yield) }
	default:
		return lines(text, layout == "jsonl")
	}
}

// columns returns the fields whose types read a CSV file's cells, or nil if every cell is text.
func (p *Producer) columns() []row.Field {
	fields := p.fields
	if fields == nil && p.Declared.ValueFormat == serde.JSON {
		fields = p.Declared.Value
	}
	if key := p.Declared.keyColumn(); fields != nil && p.keyName != "" && findField(fields, p.keyName) < 0 {
		if key.Name = p.keyName; p.Key.forced != Auto {
			key.Type = row.Type{}
		}
		return append(slices.Clone(fields), key)
	}
	return fields
}

// write hands one entry to the sink. last is set for an error that the next entry would meet too.
func (p *Producer) write(ctx context.Context, out *sink, e entry) (last bool, err error) {
	encoded, from, err := p.encode(ctx, e.json)
	if err != nil || p.DryRun {
		return false, err
	}
	if out.partitions == 0 {
		created, err := out.open(ctx, p.Partitions, from)
		if err != nil {
			return true, err
		}
		if created {
			p.say("Created the topic %s, with %s.", p.Topic, words.Count(int(out.partitions), "partition"))
		}
	}
	return false, out.send(ctx, encoded, e.place())
}

// encode returns the record for an entry, and the topic that the entry says it is from.
func (p *Producer) encode(ctx context.Context, text []byte) (encoded *kgo.Record, from string, err error) {
	if p.wholeRecord == nil {
		p.wholeRecord = new(!p.Values && p.KeyField == "" && isRecord(text))
	}
	r := record{partition: anyPartition, value: datum{json: text}}
	if *p.wholeRecord {
		r, err = parseRecord(text)
	}
	if err == nil && (p.keyName != "" && !*p.wholeRecord || p.Omit != nil) {
		err = p.takeApart(&r)
	}
	if err == nil && r.topic == "" {
		err = p.follow(&r)
	}
	if err != nil {
		return nil, "", err
	}
	encoded = &kgo.Record{Topic: p.Topic, Partition: r.partition, Timestamp: r.timestamp, Headers: r.headers}
	if p.Repartition {
		encoded.Partition = anyPartition
	}
	if encoded.Key, err = p.Key.encode(ctx, r.key, r.headers); err != nil {
		return nil, "", fmt.Errorf("key: %w", err)
	}
	encoded.Value, err = p.Value.encode(ctx, r.value, r.headers)
	return encoded, r.topic, err
}

// takeApart sets a record's key from its value's member, and drops the members that are to be left out.
func (p *Producer) takeApart(r *record) error {
	dropped := false
	p.rest, p.names = append(p.rest[:0], '{'), p.names[:0]
	_ = jx.DecodeBytes(r.value.json).ObjBytes(func(d *jx.Decoder, name []byte) error { // anything but an object has no members
		value, err := rawValue(d)
		p.names = append(p.names, name)
		isKey := p.keyName != "" && !*p.wholeRecord && (string(name) == p.keyName || r.key.json == nil && isCalled(name, p.keyName))
		if isKey {
			r.key.json = value
		}
		if isKey && !p.keepsKey || slices.ContainsFunc(p.Omit, func(field string) bool { return isCalled(name, field) }) {
			dropped = true
		} else {
			p.rest = append(append(append(jsonrow.AppendString(p.rest, row.ViewString(name).Text()), ':'), value...), ',')
		}
		return err
	})
	if p.KeyField != "" && r.key.json == nil {
		return fmt.Errorf("there is no %s for --key, among {%s}", p.KeyField, bytes.Join(p.names, []byte(", ")))
	}
	if dropped {
		r.value.json = append(bytes.TrimSuffix(p.rest, []byte(",")), '}')
	}
	return nil
}

// isCalled ignores letter case, and takes a heading such as "Order ID" for the field order_id.
func isCalled(name []byte, field string) bool {
	return bytes.EqualFold(name, []byte(field)) || bytes.ContainsAny(name, " -") && sameName(string(name), field)
}
