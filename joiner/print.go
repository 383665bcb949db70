package joiner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// startPrint starts a PRINT, whose rows have one column: a line of text.
func (r *request) startPrint(ctx context.Context, st *syntax.Print) (*Rows, error) {
	e, topic := r.engine, st.Topic.Name
	starts, err := r.printStarts(ctx, st)
	if err != nil {
		return nil, err
	}
	columns := []Column{{Field: row.Field{Name: "LINE", Type: row.String.Type()}}}
	rows, err := e.newRows(fmt.Sprintf("print_%d", rand.Int64()), Print, columns, -1, []string{topic})
	if err != nil {
		return nil, err
	}
	p := &printer{codecs: e.codecs, statement: st, rows: rows}
	for _, source := range r.state().catalog.OnTopic(topic) {
		p.window = cmp.Or(p.window, source.Window.Type)
	}
	return e.feed(rows, func() error {
		client, err := kgo.NewClient(slices.Concat(e.config.ClientOptions, []kgo.Opt{
			kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: starts}),
			kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
			kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.DisableFetchSessions(),
		})...)
		if err != nil {
			return err
		}
		defer client.Close()
		return p.run(client)
	})
}

func (r *request) printStarts(ctx context.Context, st *syntax.Print) (map[int32]kgo.Offset, error) {
	name := st.Topic.Name
	topic, err := r.topics.find(ctx, name)
	if err != nil {
		return nil, err
	}
	if topic == nil {
		all, _ := r.topics.list(ctx) // only for the hint
		return nil, diag.At(st.Topic.Span, "there is no topic '%s'", name).
			Hint("SHOW TOPICS lists them; a topic's name is case-sensitive").Suggest(name, all.Names())
	}
	list := r.topics.admin.ListCommittedOffsets
	if st.FromBeginning {
		list = r.topics.admin.ListStartOffsets
	}
	offsets, err := list(uncached(ctx), name)
	if err = cmp.Or(err, offsets.Error()); err != nil {
		return nil, fmt.Errorf("ask for the offsets of the topic %s: %w", name, err)
	}
	starts := map[int32]kgo.Offset{}
	offsets.Each(func(o kadm.ListedOffset) { starts[o.Partition] = kgo.NewOffset().At(o.Offset) })
	return starts, nil
}

// printer writes records as ksqlDB's PRINT does, and names their formats whenever its guess changes.
type printer struct {
	codecs    *serde.Codecs
	statement *syntax.Print
	rows      *Rows
	window    string // of a source on this topic: the bytes alone do not tell

	seen, printed          int64
	keyFormat, valueFormat string
}

func (p *printer) run(client *kgo.Client) error {
	ctx := p.rows.ctx
	for {
		fetches := client.PollFetches(ctx)
		for record := range fetches.RecordsAll() {
			if p.seen++; (p.seen-1)%p.statement.Interval != 0 {
				continue
			}
			lines := lists.Map(p.lines(ctx, record), func(line string) Row { return Row{Values: row.Row{row.NewString(line)}} })
			p.printed++
			if err := p.rows.put(ctx, lines...); err != nil || p.printed == p.statement.Limit {
				return err
			}
		}
		if _, resumed := errors.AsType[*kgo.ErrDataLoss](fetches.Err()); fetches.Err() != nil && !resumed {
			return refuse("read the topic %s: %w", p.statement.Topic.Name, fetches.Err())
		}
	}
}

func (p *printer) lines(ctx context.Context, record *kgo.Record) []string {
	var lines []string
	announce := func(part string, last *string, data []byte, format string) {
		if format = cmp.Or(format, "unknown"); *last == "" || data != nil && *last != format {
			lines, *last = append(lines, part+" format: "+format), format
		}
	}
	key := p.key(ctx, serde.Framed(record.Key, record.Headers, true))
	value := p.codecs.Guess(ctx, serde.Framed(record.Value, record.Headers, false))
	announce("Key", &p.keyFormat, record.Key, key.Format)
	announce("Value", &p.valueFormat, record.Value, value.Format)
	return append(lines, fmt.Sprintf("rowtime: %s Z, key: %s, value: %s, partition: %d",
		record.Timestamp.UTC().Format("2006/01/02 15:04:05.000"), oneLine(key.Text), oneLine(value.Text), record.Partition))
}

func (p *printer) key(ctx context.Context, data []byte) serde.Guess {
	inner, start, sessionEnd, err := Window{Type: p.window}.Cut(data)
	if p.window == "" || err != nil {
		return p.codecs.Guess(ctx, data)
	}
	end := "-"
	if p.window == "SESSION" {
		end = strconv.FormatInt(sessionEnd, 10)
	}
	guess := p.codecs.Guess(ctx, inner)
	return serde.Guess{
		Format: fmt.Sprintf("%s(%s)", p.window, cmp.Or(guess.Format, "unknown")),
		Text:   fmt.Sprintf("[%s@%d/%s]", guess.Text, start, end),
	}
}

// oneLine escapes control characters, so that a record is one line and cannot drive a terminal.
func oneLine(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	quoted := strconv.Quote(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
