package broker

import (
	"slices"

	"golang.org/x/sync/errgroup"
)

// Sync returns once every record and offset that was acknowledged before the call is on
// the disk. It touches only partitions that have grown. In memory it does nothing.
func (b *Broker) Sync() error {
	if err := b.enter(); err != nil {
		return err
	}
	defer b.running.Done()
	return b.check(b.sync())
}

func (b *Broker) sync() error {
	if b.store == nil {
		return nil
	}
	// Callers that wait together share the next sync, which begins after all of them have asked.
	asked := b.syncsBegun.Load()
	b.syncing.Lock()
	defer b.syncing.Unlock()
	if b.lastSync > asked {
		return nil
	}
	number := b.syncsBegun.Add(1)
	written := b.takeWritten()
	b.gate.RLock() // no segment is removed meanwhile
	defer b.gate.RUnlock()
	var files errgroup.Group
	files.SetLimit(parallelSyncs)
	for _, t := range written {
		infos := b.backend.PartitionInfos(t.name)
		for i, p := range t.partitions {
			if info := infos[i]; p.synced < info.HighWatermark {
				files.Go(func() error {
					err := b.store.SyncPartition(t.name, info.Partition, p.synced)
					if err == nil {
						p.synced = info.HighWatermark
					}
					return err
				})
			}
		}
	}
	files.Go(b.store.SyncState)
	if err := files.Wait(); err != nil {
		return err
	}
	b.lastSync = number
	return nil
}

// takeWritten returns the topics that may have grown. The lock leaves no write between its note and its append.
func (b *Broker) takeWritten() []*topic {
	b.gate.Lock()
	defer b.gate.Unlock()
	return slices.DeleteFunc(b.topics.all(), func(t *topic) bool { return !t.written.Swap(false) && !t.transactional.Load() })
}

// parallelSyncs lets the file system put many partitions on the disk in one of its own commits.
const parallelSyncs = 16
