package records

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
)

// maxHeldBytes is how much JSON is collected for one write.
const maxHeldBytes = 256 << 10

// printer writes whole records as lines of JSON, or else as rows.
type printer struct {
	*Consumer
	rows  *render.Writer // nil for JSON
	lines []byte
	cells [6]json.RawMessage
}

func (c *Consumer) newPrinter() *printer {
	p, out := &printer{Consumer: c}, c.Out
	if out.Live = c.Follow; out.Format != render.JSON {
		p.rows = out.Start("PARTITION", "OFFSET", "TIMESTAMP", "KEY", "VALUE", "HEADERS")
	}
	return p
}

func (p *printer) print(ctx context.Context, r *kgo.Record) error {
	if p.rows == nil {
		p.lines = appendRecord(p.lines, r, p.Key.showExactly(ctx, r.Key, r.Headers), p.Value.showExactly(ctx, r.Value, r.Headers))
		if len(p.lines) < maxHeldBytes {
			return nil
		}
		return p.flushLines()
	}
	cells := &p.cells
	cells[0] = strconv.AppendInt(cells[0][:0], int64(r.Partition), 10)
	cells[1] = strconv.AppendInt(cells[1][:0], r.Offset, 10)
	cells[2] = r.Timestamp.UTC().AppendFormat(cells[2][:0], `"2006-01-02T15:04:05.000Z"`)
	cells[3], cells[4] = p.Key.show(ctx, r.Key, r.Headers).json, p.Value.show(ctx, r.Value, r.Headers).json
	if cells[5] = append(cells[5][:0], `""`...); len(r.Headers) > 0 {
		cells[5] = appendHeaders(cells[5][:0], r.Headers)
	}
	return p.rows.AddJSON(cells[:])
}

func (p *printer) flushLines() (err error) {
	if len(p.lines) > 0 {
		_, err = p.Out.To.Write(p.lines)
		p.lines = p.lines[:0]
	}
	return err
}

func (p *printer) flush() error {
	if p.rows == nil {
		return p.flushLines()
	}
	return p.rows.Flush()
}

func (p *printer) close() error {
	if p.rows == nil {
		return p.flushLines()
	}
	return p.rows.Close()
}
