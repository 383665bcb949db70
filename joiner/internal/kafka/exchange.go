package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// exchanges is a query's internal topics. A record there holds many rows: a piece of a parcel.
type exchanges struct {
	query *Query
	mu    sync.Mutex
	open  map[string]*exchange // by full name
}

type exchange struct {
	topic  string
	client *kgo.Client
	ends   kadm.Offsets // how far it has been read
	unused int          // bytes that have been read but not yet deleted
}

const (
	pieceSize = 512 << 10
	trimSize  = 8 << 20
)

func (x *exchanges) get(ctx context.Context, topic task.Topic) (*exchange, error) {
	rt := x.query.runtime
	name := x.query.internalName(topic.Name)
	if e := x.open[name]; e != nil {
		return e, nil
	}
	if err := rt.createTopic(ctx, name, topic.Partitions, map[string]*string{}); err != nil {
		return nil, interruption(err)
	}
	client, err := x.query.newBulkProducer()
	if err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.open[name] = &exchange{topic: name, client: client}
	return x.open[name], nil
}

// carry writes parcels to an internal topic and reads them back.
func (x *exchanges) carry(ctx context.Context, topic task.Topic, parcels []task.Parcel) ([]task.Parcel, error) {
	e, err := x.get(ctx, topic)
	if err != nil {
		return nil, err
	}
	var pieces []*kgo.Record
	for _, parcel := range parcels {
		writer := binary.BigEndian.AppendUint32(nil, uint32(parcel.Writer))
		for piece := range slices.Chunk(parcel.Data, pieceSize) {
			pieces = append(pieces, &kgo.Record{Topic: e.topic, Partition: parcel.Partition, Key: writer, Value: piece})
		}
		e.unused += len(parcel.Data)
	}
	if err := produce(ctx, e.client, slices.Values(pieces)); err != nil {
		return nil, interruption(err)
	}
	read := readBack{exchange: e, cluster: x.query.runtime.cluster, due: map[int32][]int64{}}
	for _, piece := range pieces {
		read.due[piece.Partition] = append(read.due[piece.Partition], piece.Offset)
		e.ends.Delete(e.topic, piece.Partition)
		e.ends.AddOffset(e.topic, piece.Partition, piece.Offset+1, -1)
	}
	for len(read.due) > 0 {
		if err := read.cluster.persist(ctx, []string{e.topic}, func() error { return read.fetch(ctx) }); err != nil {
			return nil, interruption(err)
		}
	}
	if e.unused > trimSize {
		// A failure only leaves the records to the next try, or to retention.
		_, _ = x.query.runtime.Admin().DeleteRecords(ctx, e.ends)
		e.unused = 0
	}
	return read.parcels, nil
}

// readBack puts parcels together again from their pieces.
type readBack struct {
	*exchange
	cluster *cluster
	due     map[int32][]int64 // by partition, the offsets of the pieces still to come
	parcels []task.Parcel
}

func (r *readBack) fetch(ctx context.Context) error {
	byLeader := map[int32][]position{}
	for partition, offsets := range r.due {
		leader, id, err := r.cluster.leader(ctx, r.topic, partition)
		if err != nil {
			return err
		}
		byLeader[leader] = append(byLeader[leader], position{r.topic, id, partition, offsets[0]})
	}
	var failure error
	for leader, positions := range byLeader {
		err := fetch(ctx, r.client, leader, positions, uncommitted, parkedFetchWait, func(_ int, f fetched) {
			failure = cmp.Or(failure, f.err)
			for _, piece := range f.records {
				r.add(piece)
			}
		})
		failure = cmp.Or(failure, err)
	}
	return failure
}

func (r *readBack) add(piece *kgo.Record) {
	due := r.due[piece.Partition]
	if len(due) == 0 || due[0] != piece.Offset {
		return // somebody else's record
	}
	if r.due[piece.Partition] = due[1:]; len(due) == 1 {
		delete(r.due, piece.Partition)
	}
	writer := int32(binary.BigEndian.Uint32(piece.Key))
	for i := len(r.parcels) - 1; i >= 0; i-- {
		if parcel := &r.parcels[i]; parcel.Partition == piece.Partition {
			if parcel.Writer != writer {
				break
			}
			parcel.Data = append(parcel.Data, piece.Value...)
			return
		}
	}
	r.parcels = append(r.parcels, task.Parcel{Writer: writer, Partition: piece.Partition, Data: slices.Clip(piece.Value)})
}

func (x *exchanges) names() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Sorted(maps.Keys(x.open))
}

func (x *exchanges) close() {
	for _, e := range x.open {
		e.client.Close()
	}
}
