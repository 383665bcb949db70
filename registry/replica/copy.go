package replica

import (
	"encoding/binary"
	"encoding/json"
	"log/slog"
	"time"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/storage"
)

// flushEntries bounds what waits in memory while the topic is busy.
const flushEntries = 1000

// localCopy keeps a topic's records in bbolt, as JSON under their offsets. It only shortens
// the next start, so its failures are warnings. Each incarnation of a topic has a bucket of
// its own: after a topic was deleted by mistake, its copy may be all that is left.
type localCopy struct {
	db        *bbolt.DB // nil keeps nothing
	logger    *slog.Logger
	topic, id string
	unsaved   []entry
}

func (c *localCopy) bucket() []byte { return []byte("topic " + c.topic + " " + c.id) }

// load returns the copy if reading on from its end gives the topic's state, and otherwise empties it.
func (c *localCopy) load(end int64, retention time.Duration) (entries []entry) {
	if c.db == nil {
		return nil
	}
	usable := true
	err := storage.View(c.db, func(tx *bbolt.Tx) error {
		if bucket := tx.Bucket(c.bucket()); bucket != nil {
			damage := bucket.ForEach(func(_, value []byte) error {
				entries = append(entries, entry{})
				return json.Unmarshal(value, &entries[len(entries)-1])
			})
			usable = damage == nil
		}
		return nil
	})
	if n := len(entries); usable && n > 0 {
		// Past the retention, Kafka may have removed a tombstone that the copy has not seen.
		usable = entries[n-1].Offset < end && time.Since(time.UnixMilli(entries[n-1].Timestamp)) < retention
	}
	if err == nil && usable {
		return entries
	}
	if err == nil {
		err = c.db.Update(func(tx *bbolt.Tx) error { return tx.DeleteBucket(c.bucket()) })
	}
	if err != nil {
		c.giveUp(err)
	}
	return nil
}

// add saves when the topic is idle, so that no change waits for the disk.
func (c *localCopy) add(entries []entry, idle bool) {
	if c.db == nil {
		return
	}
	if c.unsaved = append(c.unsaved, entries...); idle || len(c.unsaved) >= flushEntries {
		c.flush()
	}
}

func (c *localCopy) flush() {
	if len(c.unsaved) == 0 {
		return
	}
	err := c.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(c.bucket())
		if err != nil {
			return err
		}
		bucket.FillPercent = 1 // keys only rise
		for _, e := range c.unsaved {
			value, _ := json.Marshal(e) // bytes and numbers always encode
			if err := bucket.Put(binary.BigEndian.AppendUint64(nil, uint64(e.Offset)), value); err != nil {
				return err
			}
		}
		return nil
	})
	if c.unsaved = nil; err != nil {
		c.giveUp(err)
	}
}

// giveUp leaves the copy as it is, since going on would leave a gap in it.
func (c *localCopy) giveUp(err error) {
	c.logger.Warn("the registry keeps no local copy until its next start", "file", c.db.Path(), "error", err)
	c.db = nil
}
