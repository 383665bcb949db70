// Package storage owns the data directory: its format version, the lock that keeps a
// second process out, and the list of what brooklet made in it.
//
// A directory may also hold other people's files. brooklet never opens, overwrites or
// removes a name that it has not claimed.
package storage

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// format is the version of everything in a data directory.
const format = 1

const (
	manifestName = "brooklet.json"
	lockName     = "brooklet.lock"
)

var (
	// ErrLocked is in the chain of an error when another process has the directory open.
	ErrLocked = errors.New("in use")
	// ErrDamaged is in the chain of an error when a file does not hold what brooklet wrote.
	ErrDamaged = errors.New("damaged")
)

type manifest struct {
	Format int `json:"format"`
	// Entries are the top-level names that brooklet made.
	Entries []string `json:"entries"`
	// Holder is the last process that took the lock.
	Holder string `json:"holder"`
}

// Dir is an open data directory. Its methods are safe for concurrent use.
type Dir struct {
	path string
	lock *flock.Flock

	mu       sync.Mutex
	manifest manifest
}

// Open locks a data directory, which it creates if need be. The lock ends with Close or the process.
func Open(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", Explain(err))
	}
	d, err := lock(path)
	if err != nil {
		return nil, err
	}
	if d.manifest.Format > format {
		d.Close()
		return nil, fmt.Errorf("data directory %s has format %d, but this brooklet reads formats up to %d: upgrade brooklet, or choose another directory with --data",
			path, d.manifest.Format, format)
	}
	host, _ := os.Hostname() // the name only helps a reader of the message
	d.manifest.Holder = fmt.Sprintf("process %d (%s) on %s since %s", os.Getpid(), filepath.Base(os.Args[0]), host, time.Now().Format(time.DateTime))
	if err := d.save(d.manifest); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func lock(path string) (*Dir, error) {
	d := &Dir{path: path, lock: flock.New(filepath.Join(path, lockName))}
	locked, err := d.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock data directory %s: %w", path, Explain(err))
	}
	d.manifest, err = readManifest(path)
	if !locked {
		holder := d.manifest.Holder
		if holder == "" {
			holder = "another process"
		}
		return nil, fmt.Errorf("data directory %s is %w by %s: stop it, or choose another directory with --data", path, ErrLocked, holder)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func readManifest(dir string) (manifest, error) {
	path := filepath.Join(dir, manifestName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest{Format: format}, nil
	}
	if err != nil {
		return manifest{}, err
	}
	var m manifest
	if json.Unmarshal(data, &m) != nil || m.Format < 1 || slices.ContainsFunc(m.Entries, notAName) {
		return manifest{}, fmt.Errorf("%s is %w, or is another program's file: restore it from a backup, or choose another directory with --data", path, ErrDamaged)
	}
	return m, nil
}

func notAName(name string) bool {
	return !filepath.IsLocal(name) || name == "." || filepath.Base(name) != name
}

func (d *Dir) save(m manifest) error {
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return WriteFile(filepath.Join(d.path, manifestName), data)
}

// Path returns the directory's path.
func (d *Dir) Path() string { return d.path }

// Claim records a top-level file or folder name as brooklet's, and returns its path.
// It creates nothing, and refuses a name that someone else's file already has.
func (d *Dir) Claim(name string) (string, error) {
	if notAName(name) {
		return "", fmt.Errorf("%q cannot name an entry of the data directory", name)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	path := filepath.Join(d.path, name)
	if slices.Contains(d.manifest.Entries, name) {
		return path, nil
	}
	if _, err := os.Lstat(path); err == nil {
		return "", fmt.Errorf("%s exists, but %s does not list it as brooklet's: move it away, or choose another directory with --data", path, manifestName)
	}
	claimed := d.manifest
	claimed.Entries = append(slices.Clone(claimed.Entries), name)
	if err := d.save(claimed); err != nil {
		return "", err
	}
	d.manifest = claimed
	return path, nil
}

// Remove deletes a file or a folder, named as for OpenDB, if brooklet made it.
func (d *Dir) Remove(name string) error {
	top, _, _ := strings.Cut(name, "/")
	d.mu.Lock()
	defer d.mu.Unlock()
	if !fs.ValidPath(name) || !slices.Contains(d.manifest.Entries, top) {
		return nil
	}
	return Explain(os.RemoveAll(filepath.Join(d.path, filepath.FromSlash(name))))
}

// Close releases the lock. Close what was opened in the directory first.
func (d *Dir) Close() error { return d.lock.Close() }

// Contents returns the paths of the data that Reset would remove: none if brooklet stored nothing there.
func Contents(path string) ([]string, error) {
	m, err := readManifest(path)
	var paths []string
	for _, name := range m.Entries {
		paths = append(paths, filepath.Join(path, name))
	}
	return paths, err
}

// Reset removes what brooklet made in a data directory, and the directory itself if
// nothing else is in it. It refuses a directory that is in use.
func Reset(path string) error {
	if _, err := os.Stat(filepath.Join(path, manifestName)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	d, err := lock(path)
	if err != nil {
		return err
	}
	// The manifest goes last, so that an interrupted reset can be run again.
	for _, name := range append(d.manifest.Entries, manifestName+tempSuffix, manifestName) {
		if err := os.RemoveAll(filepath.Join(path, name)); err != nil {
			d.Close()
			return err
		}
	}
	if err := errors.Join(d.Close(), os.Remove(filepath.Join(path, lockName))); err != nil {
		return err
	}
	os.Remove(path) // fails, as it should, when other files are left
	return nil
}
