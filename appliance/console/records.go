package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	pageSize = 50
	// readBudget is the most records that one page reads, over all partitions, to choose its own from.
	readBudget = 2000
	// A fetch brings at least one whole batch, whatever these say.
	partitionFetchBytes = 128 << 10
	fetchBytes          = 8 << 20
)

// cursor is a place in a topic: an offset for each partition.
type cursor map[int32]int64

type page struct {
	Records []record `json:"records"` // the newest first
	// Older and Newer are where the neighbouring pages begin. They are null at the topic's ends.
	Older cursor `json:"older"`
	Newer cursor `json:"newer"`
}

// pageOfRecords answers with the records before the cursor "from", or with direction=newer those
// from it on. With no cursor it starts at the topic's far end.
func (c *console) pageOfRecords(r *http.Request) (any, error) {
	topic, query := r.PathValue("topic"), r.URL.Query()
	var from cursor
	if text := query.Get("from"); text != "" && json.Unmarshal([]byte(text), &from) != nil {
		return nil, refuse(http.StatusBadRequest, "an offset is a whole number")
	}
	whole, err := c.spansOf(r.Context(), topic)
	if err != nil {
		return nil, err
	}
	if only := query.Get("partition"); only != "" {
		whole = slices.DeleteFunc(whole, func(s span) bool { return strconv.Itoa(int(s.Partition)) != only })
	}
	forward := query.Get("direction") == "newer"
	spans := besideCursor(whole, from, forward)
	records, err := c.read(r.Context(), topic, spans)
	if err != nil {
		return nil, err
	}

	result, reader := page{Records: []record{}}, c.newReader(topic)
	for _, chosen := range choose(records, spans, forward) {
		result.Records = append(result.Records, reader.describe(r.Context(), chosen))
	}
	older, newer := cursor{}, cursor{}
	for i, s := range spans {
		if older[s.Partition] = s.Start; s.Start > whole[i].Start {
			result.Older = older
		}
		if newer[s.Partition] = s.End; s.End < whole[i].End {
			result.Newer = newer
		}
	}
	return result, nil
}

// besideCursor returns the part of each partition that a page may draw on.
func besideCursor(whole []span, from cursor, forward bool) []span {
	reach := int64(min(max(readBudget/max(len(whole), 1), 1), pageSize))
	spans := slices.Clone(whole)
	for i, s := range spans {
		at, given := from[s.Partition]
		if !given && !forward {
			at = s.End
		}
		if at = min(max(at, s.Start), s.End); forward {
			spans[i].Start, spans[i].End = at, min(at+reach, s.End)
		} else {
			spans[i].Start, spans[i].End = max(at-reach, s.Start), at
		}
	}
	return spans
}

// choose merges the partitions by time, away from the cursor, until it has a page. It returns
// the newest first, and narrows each span to what the page covers, so that paging skips nothing.
func choose(records [][]*kgo.Record, spans []span, forward bool) (chosen []*kgo.Record) {
	sign := 1
	if !forward {
		sign = -1
		for _, partition := range records {
			slices.Reverse(partition)
		}
	}
	for len(chosen) < pageSize {
		next := -1
		for i, partition := range records {
			if len(partition) > 0 && (next < 0 || sign*partition[0].Timestamp.Compare(records[next][0].Timestamp) < 0) {
				next = i
			}
		}
		if next < 0 {
			break
		}
		chosen, records[next] = append(chosen, records[next][0]), records[next][1:]
	}
	for i, left := range records {
		if len(left) > 0 && forward {
			spans[i].End = left[0].Offset
		} else if len(left) > 0 {
			spans[i].Start = left[0].Offset + 1
		}
	}
	if forward {
		slices.Reverse(chosen)
	}
	return chosen
}

// read returns the committed records of each span.
func (c *console) read(ctx context.Context, topic string, spans []span) ([][]*kgo.Record, error) {
	records := make([][]*kgo.Record, len(spans))
	starts, unread := map[int32]kgo.Offset{}, map[int32]int{}
	for i, s := range spans {
		if s.Start < s.End {
			starts[s.Partition], unread[s.Partition] = kgo.NewOffset().At(s.Start), i
		}
	}
	if len(unread) == 0 {
		return records, nil
	}
	// Control records are kept, since a transaction's marker may be what ends a span.
	client, err := c.newClient(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: starts}), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.DisableFetchSessions(),
		kgo.FetchMaxPartitionBytes(partitionFetchBytes), kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("read %s: %w", topic, err)
		}
		for r := range fetches.RecordsAll() {
			i, wanted := unread[r.Partition]
			if wanted && r.Offset < spans[i].End && !r.Attrs.IsControl() {
				records[i] = append(records[i], r)
			}
			if wanted && r.Offset >= spans[i].End-1 {
				delete(unread, r.Partition)
				client.PauseFetchPartitions(map[string][]int32{topic: {r.Partition}})
			}
		}
	}
	return records, nil
}
