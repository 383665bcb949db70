package disk

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/batch"
)

// kfakeFormat is the version of kfake's files that this package reads and writes.
const kfakeFormat = 1

const (
	metaFile      = "meta.json"
	topicsFile    = "topics.json"
	groupsFile    = "groups.log"
	producersFile = "pids.log"
	sequencesFile = "seq_windows.json"
	sessionFile   = "session_state.json" // only a clean stop leaves one
	partitionsDir = "partitions"
	snapshotFile  = "snapshot.json"
	segmentSuffix = ".dat"
	indexSuffix   = ".idx"
)

type meta struct {
	Version   int    `json:"version"`
	ClusterID string `json:"cluster_id"`
}

type topicList struct {
	Version int           `json:"version"`
	Topics  []storedTopic `json:"topics"`
}

type storedTopic struct {
	Name       string            `json:"name"`
	ID         topicID           `json:"id"`
	Partitions int32             `json:"partitions"`
	Replicas   int               `json:"replicas"`
	Configs    map[string]string `json:"configs,omitempty"`
}

type topicID [16]byte

func (id topicID) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, id[:]), nil
}

func (id *topicID) UnmarshalText(text []byte) error {
	decoded, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(decoded) != len(id) {
		return fmt.Errorf("%q is no topic id", text)
	}
	*id = topicID(decoded)
	return nil
}

// snapshot is a partition's state. kfake trusts one that lists the segments with their true sizes.
type snapshot struct {
	Version   int           `json:"version"`
	End       int64         `json:"high_watermark"`
	Stable    int64         `json:"last_stable_offset"`
	Start     int64         `json:"log_start_offset"`
	Epoch     int32         `json:"epoch"`
	CreatedAt time.Time     `json:"created_at"`
	Aborted   []abortedSpan `json:"aborted_txns,omitempty"`
	Segments  []segmentSize `json:"segments"`
}

type abortedSpan struct {
	ProducerID int64 `json:"producer_id"`
	First      int64 `json:"first_offset"`
	Marker     int64 `json:"last_offset"`
}

type segmentSize struct {
	Base int64 `json:"base_offset"`
	Size int64 `json:"size"`
}

type sequenceList struct {
	Version int              `json:"version"`
	Windows []sequenceWindow `json:"windows"`
}

// sequenceWindow is a ring of a producer's last five batches in one partition.
type sequenceWindow struct {
	ProducerID int64            `json:"pid"`
	Topic      string           `json:"topic"`
	Partition  int32            `json:"partition"`
	Entries    [5]sequenceEntry `json:"entries"`
	Count      int              `json:"count"`
	At         int              `json:"at"`
	Epoch      int16            `json:"epoch"`
	Seen       bool             `json:"seen"`
	Next       int32            `json:"next_seq"`
	// NotedAt is no earlier than the last batch's arrival. kfake ignores it.
	NotedAt time.Time `json:"noted_at"`
}

type sequenceEntry struct {
	First  int32 `json:"first_seq"`
	Next   int32 `json:"next_seq"`
	Offset int64 `json:"offset"`
}

// producerEntry is an entry of pids.log: "init", "endtx" or "timeout".
type producerEntry struct {
	Type            string `json:"type"`
	ProducerID      int64  `json:"pid"`
	Epoch           int16  `json:"epoch"`
	TransactionalID string `json:"txid,omitempty"`
	Timeout         int32  `json:"timeout,omitempty"`
	Commit          *bool  `json:"commit,omitempty"`
}

// groupEntry is an entry of groups.log: "commit", "delete", "meta", "meta848" or "static".
type groupEntry struct {
	Type string `json:"type"`
	Offset
	CommittedAt  int64  `json:"lc,omitempty"`
	GroupType    string `json:"typ,omitempty"`
	ProtocolType string `json:"pt,omitempty"`
	Protocol     string `json:"pr,omitempty"`
	Generation   int32  `json:"gen,omitempty"`
	Assignor     string `json:"assignor,omitempty"`
	GroupEpoch   int32  `json:"epoch848,omitempty"`
}

// session leaves out the members of consumer groups, who join again: a dead one would hold up its group until it timed out.
type session struct {
	StoppedAt    time.Time            `json:"shutdownAt"`
	ShareGroups  json.RawMessage      `json:"shareGroups,omitempty"`
	GroupConfigs json.RawMessage      `json:"groupConfigs,omitempty"`
	Transactions []sessionTransaction `json:"inProgressTxns,omitempty"`
}

// sessionTransaction leaves out when it began, so its timeout starts again: kfake would
// abort an overdue one without fencing the producer, who could then commit the rest.
type sessionTransaction struct {
	ProducerID   int64           `json:"pid"`
	FirstOffsets json.RawMessage `json:"txPartFirstOffsets,omitempty"`
	Groups       json.RawMessage `json:"txGroups,omitempty"`
	Offsets      json.RawMessage `json:"txOffsets,omitempty"`
}

// partitionDir needs no escapes, since topic names have only safe characters.
func partitionDir(topic string, partition int32) string {
	return topic + "-" + strconv.Itoa(int(partition))
}

func segmentPath(dir string, base int64) string {
	return filepath.Join(dir, strconv.FormatInt(base, 10)+segmentSuffix)
}

func indexPath(segment string) string {
	return strings.TrimSuffix(segment, segmentSuffix) + indexSuffix
}

// listSegments returns the first offsets of a partition's segments, in order.
func listSegments(dir string) ([]int64, error) {
	entries, err := os.ReadDir(dir)
	var bases []int64
	for _, entry := range entries {
		digits, isSegment := strings.CutSuffix(entry.Name(), segmentSuffix)
		if base, err := strconv.ParseInt(digits, 10, 64); isSegment && err == nil {
			bases = append(bases, base)
		}
	}
	slices.Sort(bases)
	return bases, ignoreMissing(err)
}

// segmentsFrom returns the paths of the segments that hold offsets from the given one on.
func segmentsFrom(dir string, from int64) (paths []string, err error) {
	bases, err := listSegments(dir)
	for i, base := range bases {
		if i == len(bases)-1 || bases[i+1] > from {
			paths = append(paths, segmentPath(dir, base))
		}
	}
	return paths, err
}

const indexEntrySize = 15

// appendIndexEntry leaves out a timestamp, which kfake works out again.
func appendIndexEntry(index []byte, b batch.Batch) []byte {
	entry := [indexEntrySize]byte{kfakeFormat}
	binary.LittleEndian.PutUint32(entry[2:], uint32(b.LeaderEpoch()))
	if b.Is(batch.Transactional) && !b.Is(batch.Control) {
		entry[14] = 1
	}
	entry[1] = byte(batch.Checksum(entry[2:]))
	return append(index, entry[:]...)
}

// A log is a row of entries: a length, a checksum, and then what they cover: a version and JSON.
const entryHeaderSize, versionSize = 8, 2

func appendEntry(log []byte, v any) []byte {
	body := append(binary.LittleEndian.AppendUint16(nil, kfakeFormat), encodeJSON(v)...)
	log = binary.LittleEndian.AppendUint32(log, uint32(len(body)))
	log = binary.LittleEndian.AppendUint32(log, batch.Checksum(body))
	return append(log, body...)
}

// cutEntry returns the size of the entry that a log starts with, or 0 if not all of one is there.
func cutEntry(log []byte) (size int, sound bool) {
	if len(log) < entryHeaderSize+versionSize || binary.LittleEndian.Uint16(log[entryHeaderSize:]) != kfakeFormat {
		return 0, false
	}
	length := int64(binary.LittleEndian.Uint32(log))
	if length < versionSize || length > int64(len(log)-entryHeaderSize) {
		return 0, false
	}
	size = entryHeaderSize + int(length)
	return size, batch.Checksum(log[entryHeaderSize:size]) == binary.LittleEndian.Uint32(log[4:])
}

// readLog returns a log's entries.
func readLog[T any](s *Store, name string) ([]T, error) {
	data, err := s.readSound(s.path(name), cutEntry)
	var entries []T
	for size, _ := cutEntry(data); size > 0; size, _ = cutEntry(data) {
		var entry T
		if err := json.Unmarshal(data[entryHeaderSize+versionSize:size], &entry); err != nil {
			return nil, storage.Damaged(s.path(name), err)
		}
		entries, data = append(entries, entry), data[size:]
	}
	return entries, err
}

// encodeJSON takes only this package's types, which always encode.
func encodeJSON(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}
