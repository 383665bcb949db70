package lessons

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Progress is a folder with an empty file for each lesson that is done, so a terminal and
// a console can share it with no lock.
type Progress struct{ Dir string }

func (p Progress) file(lesson *Lesson) string { return filepath.Join(p.Dir, lesson.Name+".done") }

// Done reports whether a lesson's exercise has been passed.
func (p Progress) Done(lesson *Lesson) bool {
	_, err := os.Stat(p.file(lesson))
	return err == nil
}

func (p Progress) mark(lesson *Lesson) error {
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(p.file(lesson), nil, 0o600)
}

// Forget marks a lesson as not done.
func (p Progress) Forget(lesson *Lesson) error {
	if err := os.Remove(p.file(lesson)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
