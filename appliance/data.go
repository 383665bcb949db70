package appliance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage"
)

// DefaultStateMemory is the StateMemory of a Config that gives none.
const DefaultStateMemory = 1 << 30

// owner is whose data a directory holds. Offsets and query ids mean nothing to anyone else.
type owner struct {
	// Cluster is a real cluster's id, or empty for the embedded broker.
	Cluster   string `json:"cluster"`
	ServiceID string `json:"serviceId"`
}

const ownerFile = "owner.json"

func (o owner) String() string {
	if o.Cluster == "" {
		return fmt.Sprintf("service id %q on the embedded broker", o.ServiceID)
	}
	return fmt.Sprintf("service id %q on the Kafka cluster %s", o.ServiceID, o.Cluster)
}

func (o owner) folder() string {
	cluster := "embedded"
	if o.Cluster != "" {
		cluster = "cluster-" + url.QueryEscape(o.Cluster)
	}
	return filepath.Join(cluster, strings.ReplaceAll(url.QueryEscape(o.ServiceID), ".", "%2E"))
}

func (c *Config) owner(reached outside) owner {
	o := owner{ServiceID: cmp.Or(c.ServiceID, joiner.DefaultServiceID)}
	if len(reached.kafka.Brokers) > 0 {
		o.Cluster = cmp.Or(reached.cluster.ID, "unnamed")
	}
	return o
}

// DataPath returns the data directory that Start would use, or "" if it would keep nothing.
// To choose a folder of DataRoot, it asks a real cluster for its id.
func (c *Config) DataPath() (string, error) {
	if c.DataDir != "" || c.DataRoot == "" {
		return c.DataDir, nil
	}
	reached, err := c.reach()
	return c.pathOf(c.owner(reached)), err
}

func (c *Config) pathOf(o owner) string {
	return cmp.Or(c.DataDir, filepath.Join(c.DataRoot, o.folder()))
}

func (a *Appliance) openData() (err error) {
	if a.config.DataDir == "" && a.config.DataRoot == "" {
		return nil
	}
	o := a.config.owner(a.outside)
	if a.dir, err = storage.Open(a.config.pathOf(o)); err != nil {
		return err
	}
	a.closers = append(a.closers, a.dir.Close)
	return claimFor(a.dir, o)
}

// claimFor notes whose a new directory is, and refuses one that is someone else's.
func claimFor(dir *storage.Dir, o owner) error {
	path, err := dir.Claim(ownerFile)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data, _ = json.Marshal(o) // only strings
		return storage.WriteFile(path, data)
	}
	if err != nil {
		return storage.Explain(err)
	}
	var found owner
	if err := json.Unmarshal(data, &found); err != nil {
		return storage.Damaged(path, err)
	}
	if found != o {
		return fmt.Errorf("data directory %s belongs to %s, but this is %s: choose another directory with --data, or empty it with `brooklet reset`", dir.Path(), found, o)
	}
	return nil
}

// openDB returns a file of the data directory that closes with the appliance, or nil if nothing is kept.
func (a *Appliance) openDB(name string) (*bbolt.DB, error) {
	if a.dir == nil {
		return nil, nil
	}
	db, err := a.dir.OpenDB(name, nil)
	if err == nil {
		a.closers = append(a.closers, db.Close)
	}
	return db, err
}

// holdQueries keeps the broker from compacting away records that a query may have to read again.
func (a *Appliance) holdQueries(topic string) (release func(), ok bool) {
	if !a.restored.Load() {
		return nil, false
	}
	return a.engine.Hold(topic)
}

// DataDir returns the data directory in use, or "" if nothing is kept.
func (a *Appliance) DataDir() string {
	if a.dir == nil {
		return ""
	}
	return a.dir.Path()
}

// Wait returns nil when ctx ends, or else the reason why the embedded broker has stopped, such as a full disk.
func (a *Appliance) Wait(ctx context.Context) error {
	var stopped <-chan struct{}
	if a.broker != nil {
		stopped = a.broker.Done()
	}
	select {
	case <-ctx.Done():
		return nil
	case <-stopped:
		return a.broker.Err()
	}
}
