package joiner

import (
	"bytes"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// pullBatchRows is how many rows of a scan go to the client at a time.
const pullBatchRows = 256

// collector gathers a table pull's rows into batches.
type collector interface {
	// add takes the result of a stored row, and returns any rows that are ready.
	add(stored, result row.Row) []Row
	rest() []Row
}

// inArrivalOrder keeps the order in which rows are found.
type inArrivalOrder struct{ batch []Row }

func (c *inArrivalOrder) add(_, result row.Row) []Row {
	if c.batch = append(c.batch, Row{Values: result.Clone()}); len(c.batch) < pullBatchRows {
		return nil
	}
	return c.rest()
}

func (c *inArrivalOrder) rest() (batch []Row) {
	batch, c.batch = c.batch, nil
	return batch
}

// inKeyOrder makes a scan with a LIMIT pick the rows that ksqlDB's would: partition by
// partition, those whose encoded keys are lowest. It holds about twice the limit at most.
type inKeyOrder struct {
	limit, partitions int
	slots             []int
	encoder           serde.Encoder
	java              task.Partitioner

	key       row.Row
	encoded   []byte
	partition int32
	lowest    []keyedRow
	ceiling   []byte // once set, no key from here up is among the lowest
}

type keyedRow struct {
	key []byte
	Row
}

func newInKeyOrder(codecs *serde.Codecs, table *catalog.Source, view *plan.Query, limit int) (*inKeyOrder, error) {
	spec, slots := table.Key, view.Root.(*plan.Materialize).Key
	spec.UseLatest = true // reading registers nothing
	encoder, err := codecs.NewEncoder(spec)
	return &inKeyOrder{limit: limit, partitions: table.Topic.Partitions, slots: slots, encoder: encoder, key: make(row.Row, len(slots))}, err
}

func (c *inKeyOrder) add(stored, result row.Row) (ready []Row) {
	for i, slot := range c.slots {
		c.key[i] = stored[slot]
	}
	c.encoded, _, _ = c.encoder.Append(c.encoded[:0], c.key) // a key that fails is empty, which costs only its place
	if partition := c.java.Of(c.encoded, c.partitions); partition != c.partition {
		ready, c.partition = c.rest(), partition
	}
	if c.ceiling == nil || bytes.Compare(c.encoded, c.ceiling) < 0 {
		c.lowest = append(c.lowest, keyedRow{bytes.Clone(c.encoded), Row{Values: result.Clone()}})
	}
	if len(c.lowest)/2 > c.limit {
		c.trim()
		c.ceiling = c.lowest[c.limit-1].key
	}
	return ready
}

func (c *inKeyOrder) trim() {
	slices.SortStableFunc(c.lowest, func(a, b keyedRow) int { return bytes.Compare(a.key, b.key) })
	c.lowest = c.lowest[:min(len(c.lowest), c.limit)]
}

func (c *inKeyOrder) rest() []Row {
	c.trim()
	rows := lists.Map(c.lowest, func(r keyedRow) Row { return r.Row })
	c.lowest, c.ceiling = c.lowest[:0], nil
	return rows
}
