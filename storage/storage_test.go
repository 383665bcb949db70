package storage_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *storage.Dir {
	t.Helper()
	d, err := storage.Open(path)
	must(t, err)
	t.Cleanup(func() { d.Close() })
	return d
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestLockNamesItsHolder(t *testing.T) {
	path := t.TempDir()
	first := open(t, path)
	_, err := storage.Open(path)
	wantError(t, err, path, fmt.Sprintf("process %d", os.Getpid()), "--data")
	if err := storage.Reset(path); !errors.Is(err, storage.ErrLocked) {
		t.Errorf("Reset of a directory in use: %v", err)
	}
	must(t, first.Close())
	open(t, path)
}

func TestUnreadableManifestIsLeftAlone(t *testing.T) {
	for content, want := range map[string]string{
		`{"format": 2}`:                      "upgrade brooklet",
		`{"format": 1, "entr`:                "damaged",
		`{"name": "another program's"}`:      "damaged",
		`{"format": 1, "entries": ["../x"]}`: "damaged",
	} {
		manifest := filepath.Join(t.TempDir(), "brooklet.json")
		must(t, os.WriteFile(manifest, []byte(content), 0o600))
		_, err := storage.Open(filepath.Dir(manifest))
		wantError(t, err, want)
		if after, _ := os.ReadFile(manifest); string(after) != content {
			t.Errorf("%s became %s", content, after)
		}
	}
}

func TestResetRemovesOnlyWhatWasClaimed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	fill := func() *storage.Dir {
		d := open(t, path)
		db, err := d.OpenDB("queries/q.db", nil)
		must(t, err)
		must(t, errors.Join(db.Close(), d.Close()))
		return d
	}
	fill()
	must(t, storage.Reset(path))
	if _, err := os.Stat(path); err == nil {
		t.Error("the emptied directory is still there")
	}
	must(t, storage.Reset(path))

	d := fill()
	must(t, os.WriteFile(filepath.Join(path, "kafka"), []byte("notes"), 0o600))
	_, err := d.Claim("kafka")
	wantError(t, err, "move it away")
	if paths, _ := storage.Contents(path); len(paths) != 1 || filepath.Base(paths[0]) != "queries" {
		t.Errorf("Contents = %v", paths)
	}
	must(t, storage.Reset(path))
	if left, _ := os.ReadDir(path); len(left) != 1 || left[0].Name() != "kafka" {
		t.Errorf("left %v, want only the user's file", left)
	}
}

func TestOpenDBNamesTheCause(t *testing.T) {
	d := open(t, t.TempDir())
	db, err := d.OpenDB("a.db", nil)
	must(t, err)
	must(t, db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte("b"))
		return errors.Join(err, bucket.Put([]byte("k"), make([]byte, 1<<20)))
	}))
	if _, err := d.OpenDB("a.db", nil); !errors.Is(err, storage.ErrLocked) {
		t.Errorf("second open: %v", err)
	}
	path, page := db.Path(), db.Info().PageSize
	must(t, db.Close())
	whole, err := os.ReadFile(path)
	must(t, err)

	for name, content := range map[string][]byte{
		"short.db":  whole[:5*page],
		"stub.db":   whole[:100],
		"junk.db":   bytes.Repeat([]byte("junk"), 8*page),
		"zeroed.db": append(bytes.Clone(whole[:2*page]), make([]byte, len(whole)-2*page)...),
	} {
		path, err := d.Claim(name)
		must(t, errors.Join(err, os.WriteFile(path, content, 0o600)))
		_, err = d.OpenDB(name, nil)
		wantError(t, err, name, "damaged", "brooklet reset")
		if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
			t.Errorf("%s was changed", name)
		}
	}
	_, err = d.OpenDB("../outside.db", nil)
	wantError(t, err, "cannot name")
}

func TestFullDiskHasAWayOut(t *testing.T) {
	wantError(t, storage.Explain(&os.PathError{Op: "write", Path: "x.db", Err: syscall.ENOSPC}), "x.db", "free some space")
}
