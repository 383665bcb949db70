package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

const tempSuffix = ".tmp"

// WriteFile replaces a file in one step: after a crash or a power cut, it has its old content or the new.
func WriteFile(path string, data []byte) error {
	temp := path + tempSuffix
	err := os.WriteFile(temp, data, 0o600)
	if err == nil {
		err = Sync(temp)
	}
	if err == nil {
		err = os.Rename(temp, path)
	}
	if err != nil {
		os.Remove(temp)
		return Explain(err)
	}
	return SyncDir(filepath.Dir(path))
}

// Sync puts a file's content on the disk, whoever wrote it.
func Sync(path string) error { return syncPath(path, os.O_WRONLY) }

// SyncDir puts a folder's list of names on the disk.
func SyncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it has no such call
	}
	return syncPath(path, os.O_RDONLY)
}

func syncPath(path string, flag int) error {
	f, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return Explain(errors.Join(f.Sync(), f.Close()))
}

// Explain adds the way out to an error of the file system, where one is known.
func Explain(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w: the disk is full; free some space and start brooklet again, and it goes on with what it had stored", err)
	case errors.Is(err, syscall.EMFILE):
		return fmt.Errorf("%w: raise the limit of open files (ulimit -n) and start brooklet again", err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("%w: let this user write there, or choose another directory with --data", err)
	}
	return err
}

// Damaged returns the error for a file that cannot be read back.
func Damaged(path string, cause any) error {
	return fmt.Errorf("%s is %w (%v); it was left as it is. Restore the data directory from a backup, or start afresh with `brooklet reset`", path, ErrDamaged, cause)
}
