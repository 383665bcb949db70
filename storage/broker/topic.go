package broker

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/broker/internal/disk"
)

type topicID = [16]byte

var noID topicID

// topic is what the broker knows of a topic beside kfake.
type topic struct {
	name     string
	id       topicID
	settings atomic.Pointer[settings]
	// compacted is set before the first compaction of this run.
	compacted atomic.Bool
	// tombstoneAge is the most that a tombstone's timestamp was behind the clock when it came, in milliseconds.
	tombstoneAge atomic.Int64
	// written is set, with Broker.gate held, if the topic may have grown since the last Sync began.
	written atomic.Bool
	// transactional is set once a transaction has had the topic: its marker may come with no request.
	transactional atomic.Bool

	partitions []*partition // guarded by Broker.gate
}

type partition struct {
	// Bounds and compactedTo change with Broker.gate locked.
	disk.Bounds
	// compactedTo is the end offset at this run's last compaction.
	compactedTo int64

	synced int64 // the end offset at the last Sync; guarded by Broker.syncing

	// These are guarded by Broker.cleaning.
	growth     []sample
	dirtySince time.Time
	cleanBytes int64
}

func (t *topic) partition(index int32) *partition {
	if index < 0 || int(index) >= len(t.partitions) {
		return nil
	}
	return t.partitions[index]
}

func (t *topic) noteTombstoneAge(age int64) {
	for known := t.tombstoneAge.Load(); age > known && !t.tombstoneAge.CompareAndSwap(known, age); {
		known = t.tombstoneAge.Load()
	}
}

// topicTable mirrors kfake's topics. It changes with Broker.gate locked, and can be read without.
type topicTable struct {
	mu     sync.RWMutex
	byName map[string]*topic
	byID   map[topicID]*topic

	partitions int // in all topics; guarded by Broker.gate
}

// find takes what a request has: a name in older versions, an id in newer ones.
func (tt *topicTable) find(name string, id topicID) (*topic, *refusal) {
	tt.mu.RLock()
	defer tt.mu.RUnlock()
	if id != noID {
		if t := tt.byID[id]; t != nil {
			return t, nil
		}
		return nil, &refusal{kerr.UnknownTopicID, "there is no topic with this id"}
	}
	if t := tt.byName[name]; t != nil {
		return t, nil
	}
	return nil, &refusal{kerr.UnknownTopicOrPartition, "there is no such topic"}
}

func (tt *topicTable) named(name string) (*topic, *refusal) { return tt.find(name, noID) }

func (tt *topicTable) all() []*topic {
	tt.mu.RLock()
	defer tt.mu.RUnlock()
	return slices.Collect(maps.Values(tt.byName))
}

func (tt *topicTable) add(t *topic) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	if tt.byName == nil {
		tt.byName, tt.byID = make(map[string]*topic), make(map[topicID]*topic)
	}
	tt.byName[t.name], tt.byID[t.id] = t, t
}

func (tt *topicTable) remove(t *topic) {
	tt.mu.Lock()
	defer tt.mu.Unlock()
	delete(tt.byName, t.name)
	delete(tt.byID, t.id)
	tt.partitions -= len(t.partitions)
	t.partitions = nil
}

// track mirrors a topic that kfake has. The gate is locked.
func (b *Broker) track(name string, id topicID, partitions int, s *settings) *topic {
	t := &topic{name: name, id: id}
	t.settings.Store(s)
	b.grow(t, partitions)
	b.topics.add(t)
	return t
}

func (b *Broker) grow(t *topic, partitions int) {
	for i := len(t.partitions); i < partitions; i++ {
		t.partitions = append(t.partitions, &partition{Bounds: b.store.Bounds(t.id, int32(i))})
		b.topics.partitions++
	}
}

func (b *Broker) loadTopics() error {
	resp, err := ask[*kmsg.MetadataResponse](b.backend, kmsg.NewPtrMetadataRequest(), 12)
	if err != nil {
		return err
	}
	for _, st := range resp.Topics {
		stored, given := b.backend.TopicInfo(*st.Topic).Configs, make(map[string]string)
		for key, value := range stored {
			if name, ok := strings.CutPrefix(key, storedPrefix); ok {
				given[name] = orEmpty(value)
			}
		}
		s, why := newSettings(given)
		if why != nil {
			return storage.Damaged(b.store.Path(), fmt.Sprintf("topic %s: %s", *st.Topic, why.message))
		}
		t := b.track(*st.Topic, st.TopicID, len(st.Partitions), s)
		t.written.Store(true)
		t.transactional.Store(slices.ContainsFunc(b.backend.PartitionInfos(t.name), func(p *kfake.PartitionInfo) bool {
			return p.LastStableOffset < p.HighWatermark
		}))
		if _, interrupted := stored[cleanupPolicy]; interrupted { // see compact
			if err := b.storeSettings(t, s, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// storedPrefix hides a topic's settings from kfake, which saves them but must not act on them.
const storedPrefix = "brooklet."

func (b *Broker) storedConfigs(topic string, s *settings) map[string]string {
	stored := make(map[string]string, len(s.given))
	for name, value := range s.given {
		stored[storedPrefix+name] = value
	}
	if b.store == nil {
		// At each new topic, kfake goes through the others until it finds one with a retention.
		stored["retention.ms"] = "-1"
	}
	if topic == offsetsTopic {
		stored["kfake.is_internal"] = "true"
	}
	return stored
}

// storeSettings replaces a topic's settings, and those that kfake does act on. The gate is locked.
func (b *Broker) storeSettings(t *topic, s *settings, forKfake map[string]string) error {
	configs := b.storedConfigs(t.name, s)
	maps.Copy(configs, forKfake)
	resource := kmsg.AlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.name}
	for name, value := range configs {
		resource.Configs = append(resource.Configs, kmsg.AlterConfigsRequestResourceConfig{Name: name, Value: &value})
	}
	resp, err := ask[*kmsg.AlterConfigsResponse](b.backend, &kmsg.AlterConfigsRequest{Resources: []kmsg.AlterConfigsRequestResource{resource}}, 2)
	if err != nil {
		return err
	}
	t.settings.Store(s)
	return kerr.ErrorForCode(resp.Resources[0].ErrorCode)
}
