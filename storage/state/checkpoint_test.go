package state

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
)

func openFile(t *testing.T) *bbolt.DB {
	t.Helper()
	db, err := bbolt.Open(filepath.Join(t.TempDir(), "state"), 0o600, &bbolt.Options{NoSync: true})
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Each step churns a table, and then keeps that, spills it, or crashes before or inside the checkpoint.
func TestStateIsThatOfTheLastCheckpoint(t *testing.T) {
	r, db := rand.New(rand.NewPCG(4, 4)), openFile(t)
	s, err := Open(db)
	must(t, err)
	follower := New()
	model, saved, savedClock := map[string]string{}, map[string]string{}, int64(Never)
	crash := errors.New("crash")
	for step := range int64(300) {
		store := s.Store("s")
		if *store.Clock("c") != savedClock {
			t.Fatalf("step %d: the clock is %d, want %d", step, *store.Clock("c"), savedClock)
		}
		if r.IntN(100) == 0 {
			store.drop(store.Table("t"))
			clear(model)
		}
		for _, odd := range []string{"", strings.Repeat("k", 40_000)} {
			store.Table("t").Append([]byte(odd), []byte("x"))
			model[odd] += "x"
		}
		churn(t, r, store.Table("t"), model, 400)
		*store.Clock("c") = step
		must(t, store.Release())

		changes, keep, outcome := s.Changes(), []int{0, math.MaxInt}[r.IntN(2)], []error{crash, nil, nil, nil}[r.IntN(4)]
		if step > 200 {
			keep = math.MaxInt // long enough for the journal to be rewritten
		}
		skipped := 0
		if step%5 == 0 && step < 200 {
			skipped = r.IntN(len(changes) + 1)
		}
		s.Skip(changes[:skipped])
		checkpoint, err := s.Checkpoint(changes[skipped:], keep)
		must(t, err)
		if err := checkpoint.Save(func(*bbolt.Tx) error { return outcome }); !errors.Is(err, outcome) {
			t.Fatal(err)
		}
		if outcome == nil {
			saved, savedClock = maps.Clone(model), step
			for _, chunk := range changes {
				must(t, follower.Apply(chunk))
			}
			if keep == 0 && s.Memory() > 1024 {
				t.Fatalf("step %d: %d bytes stayed in memory", step, s.Memory())
			}
		}
		if outcome != nil || r.IntN(4) == 0 {
			s, err = Open(db)
			must(t, err)
			model = maps.Clone(saved)
		}
		if s.Size() != follower.Size() {
			t.Fatalf("step %d: the size is %d, but %d for the same state in memory", step, s.Size(), follower.Size())
		}
	}
	restored := New()
	must(t, s.Snapshot(func(chunks []Chunk) (err error) {
		for _, chunk := range chunks {
			err = errors.Join(err, restored.Apply(chunk))
		}
		return err
	}))
	for name, other := range map[string]*State{"changes": follower, "snapshot": restored} {
		if !maps.Equal(contents(other.Store("s").Table("t")), saved) || *other.Store("s").Clock("c") != savedClock {
			t.Errorf("the state that was built from the %s differs", name)
		}
	}
	must(t, db.View(func(tx *bbolt.Tx) error {
		if tx.Size() > 8<<20 {
			t.Errorf("the file has grown to %d bytes", tx.Size())
		}
		return nil
	}))
}

// The runs here are too large for one transaction, and each key has another with the same hash.
func TestLargeRunsKeepKeysThatShareAHash(t *testing.T) {
	twins := [2]string{"plumless", "buckeroo"}
	if stableHash([]byte(twins[0]+"1")) != stableHash([]byte(twins[1]+"1")) {
		t.Fatal("the keys are not twins")
	}
	s, db := New(), openFile(t)
	table, model := s.Store("s").Table("t"), map[string]string{}
	for spill := range runsPerLevel {
		for i := range []int{2 * writeSize / 5000, 20}[min(spill, 1)] {
			for _, twin := range twins[spill%2:] {
				key := fmt.Sprint(twin, i)
				model[key] = fmt.Sprintf("%s %d %2500s", key, spill, "")
				table.Put([]byte(key), []byte(model[key]))
			}
		}
		must(t, s.Release())
		must(t, s.Spill(db, 0))
	}
	for key, want := range model {
		if got, _ := table.Get([]byte(key)); string(got) != want {
			t.Fatalf("%s has %.30q", key, got)
		}
	}
	if len(table.disk.runs) != 1 || table.disk.runs[0].Keys != len(model) || !maps.Equal(contents(table), model) {
		t.Errorf("%d runs do not hold each of the %d keys once", len(table.disk.runs), len(model))
	}
	must(t, s.Release())
}

func TestApplyRefusesACutChunk(t *testing.T) {
	s := New()
	s.Track()
	s.Store("s").Table("t").Put([]byte("key"), []byte("value"))
	chunk := s.Changes()[0]
	for _, size := range []int{0, 3, len(chunk) - 7, len(chunk) - 1} {
		if err := New().Apply(chunk[:size]); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%d of %d bytes: %v", size, len(chunk), err)
		}
	}
}

func TestAnAppendIsLoggedWithoutItsValue(t *testing.T) {
	s := New()
	s.Track()
	table, index := s.Store("s").Table("t"), s.Store("s").Index("x")
	table.Put([]byte("key"), make([]byte, 1000))
	index.Put([]byte("group"), []byte("first"), make([]byte, 1000))
	s.Changes()
	table.Append([]byte("key"), []byte("more"))
	index.Put([]byte("group"), []byte("second"), []byte("more"))
	if logged := slices.Concat(s.Changes()...); len(logged) > 100 {
		t.Errorf("two short appends take %d bytes", len(logged))
	}
}
