package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Without a timeout, bbolt waits for ever for a file that is already open. The wait allows for
// a child of this process, which shares its locks from the fork until the exec.
const boltLockTimeout = time.Second

// OpenDB opens or creates a bbolt file in the directory. The name uses slashes, as in
// "queries/CSAS_1.db"; its first element is claimed. Options may be nil.
func (d *Dir) OpenDB(name string, options *bbolt.Options) (*bbolt.DB, error) {
	if !fs.ValidPath(name) {
		return nil, fmt.Errorf("%q cannot name a file of the data directory", name)
	}
	top, _, _ := strings.Cut(name, "/")
	if _, err := d.Claim(top); err != nil {
		return nil, err
	}
	path := filepath.Join(d.path, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, Explain(err)
	}
	return OpenDB(path, options)
}

// OpenDB opens or creates a bbolt file. Where bbolt would hang or panic, it returns an
// error that names the file and the way out. Options may be nil.
func OpenDB(path string, options *bbolt.Options) (*bbolt.DB, error) {
	chosen := *bbolt.DefaultOptions
	if options != nil {
		chosen = *options
	}
	chosen.Timeout = boltLockTimeout

	db, err := openChecked(path, &chosen)
	switch _, system := errors.AsType[syscall.Errno](err); {
	case err == nil:
		return db, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s is %w: stop the program that has it open", path, ErrLocked)
	case system:
		return nil, fmt.Errorf("open %s: %w", path, Explain(err))
	}
	return nil, Damaged(path, err)
}

func openChecked(path string, options *bbolt.Options) (db *bbolt.DB, err error) {
	// bbolt reads through a memory map, and panics at a page that makes no sense.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			db, err = nil, fmt.Errorf("%v", cause)
		}
	}()
	info, err := os.Stat(path)
	isNew := err != nil || info.Size() == 0
	if !isNew {
		if err := checkLength(path, info.Size()); err != nil {
			return nil, err
		}
	}
	if db, err = bbolt.Open(path, 0o600, options); err != nil {
		if isNew && !errors.Is(err, bolterrors.ErrTimeout) {
			os.Remove(path) // half a header, from a full disk, would count as damage next time
		}
		return nil, err
	}
	if isNew && !options.NoSync { // bbolt syncs a file, but not its name
		if err := SyncDir(filepath.Dir(path)); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return db, nil
}

// View is db.View for a file that may be damaged. Any error of look counts as damage too.
func View(db *bbolt.DB, look func(*bbolt.Tx) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = Damaged(db.Path(), cause)
		}
	}()
	if err := db.View(look); err != nil {
		return Damaged(db.Path(), err)
	}
	return nil
}

// checkLength finds a file that was cut short. Opened read-only, bbolt reads only its header.
func checkLength(path string, size int64) error {
	db, err := bbolt.Open(path, 0, &bbolt.Options{ReadOnly: true, Timeout: boltLockTimeout})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		if size < tx.Size() {
			return fmt.Errorf("it has %d bytes of %d", size, tx.Size())
		}
		return nil
	})
}
