package joiner

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

// ErrChanged is in the chain of ApplyOnce's error when a file is not the one that was applied.
var ErrChanged = errors.New("has changed since it was applied")

// fileProgress says that the first statements of a file have run.
type fileProgress struct {
	Path       string
	Statements int
	Digest     string // of those statements
	Complete   bool
	// Inserting is set once the statements after these have begun to write records.
	Inserting *insertRun `json:",omitempty"`
	// By is the member id of the instance that is running the file, if instances share the catalogue.
	By string `json:",omitempty"`
}

// ApplyOnce is Execute for a file that is run at every start. What the catalogue has had of it
// is skipped, apart from SET and DEFINE, so a file that failed goes on at the statement that
// failed. The file is known by path, or else by its statements; comments do not count.
func (s *Session) ApplyOnce(ctx context.Context, path string, script Script) ([]Result, error) {
	parts := script.Split()
	progress := progressOf(path, parts)
	done, by, err := s.engine.claimFile(ctx, progress)
	if err != nil {
		return nil, err
	}
	for _, part := range parts[:done] {
		if err := s.Follow(part); err != nil {
			return nil, err
		}
	}
	claimed := lists.Map(progress[done:], func(p fileProgress) fileProgress { p.By = by; return p })
	results, err := s.execute(ctx, parts[done:], claimed)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Class == Unavailable && s.engine.state.Load().files[path].Inserting != nil {
		return results, err // as after a crash, only the topic can tell whether the last record arrived
	}
	if len(results) > 0 || by != "" { // an INSERT leaves no record of its own, and a claim must end
		err = errors.Join(err, s.engine.markFile(&progress[done+len(results)]))
	}
	return results, err
}

// claimInterval is how often an instance looks whether another has finished a file, or died.
const claimInterval = 100 * time.Millisecond

// claimFile returns how many of a file's statements have run. Instances that start together have
// the same files, so one claims what is left, in the name that this returns, and the others wait.
func (e *Engine) claimFile(ctx context.Context, progress []fileProgress) (done int, by string, err error) {
	if e.shared == nil {
		stored, err := e.state.Load().applied(progress)
		if err == nil {
			done, err = e.recoverInserts(ctx, progress, stored)
		}
		if err == nil && done > stored {
			err = e.markFile(&progress[done])
		}
		return done, "", err
	}
	r, self := e.NewSession().newRequest(), e.shared.group.ID()
	err = retry.Until(ctx, claimInterval, func() (decided bool, err error) {
		_, err = r.change(ctx, "", func(ctx context.Context) (c *change, err error) {
			c, by = &change{instead: Skipped{}}, ""
			done, err = r.state().applied(progress)
			if decided = err != nil || done == len(progress)-1; decided {
				return c, err
			}
			if other := r.state().files[progress[0].Path].By; other != "" && other != self {
				if roster, err := e.shared.group.Confirm(ctx); err != nil || roster.Has(other) {
					return c, nil
				}
			}
			if done, err = e.recoverInserts(ctx, progress, done); err != nil {
				return nil, err
			}
			claim := progress[done]
			claim.By, r.file, by, decided = self, &claim, self, true
			return &change{}, nil
		})
		return decided, err
	})
	return done, by, err
}

// progressOf returns a file's progress after each count of statements, from none to all.
func progressOf(path string, parts []Script) []fileProgress {
	hash := sha256.New()
	progress := []fileProgress{{Path: path}}
	for i, part := range parts {
		fmt.Fprintf(hash, "%q", strings.ReplaceAll(part.SQL(), "\r\n", "\n"))
		progress = append(progress, fileProgress{Path: path, Statements: i + 1, Digest: hex.EncodeToString(hash.Sum(nil)), Complete: i+1 == len(parts)})
	}
	return progress
}

// applied returns how many of a file's statements have run.
func (s *state) applied(progress []fileProgress) (int, error) {
	whole := progress[len(progress)-1]
	for _, known := range s.files {
		if known.Digest == whole.Digest {
			return whole.Statements, nil
		}
	}
	known, ok := s.files[whole.Path]
	if ok && (known.Complete || known.Statements > whole.Statements || progress[known.Statements].Digest != known.Digest) {
		return 0, fmt.Errorf("%s %w", whole.Path, ErrChanged)
	}
	return known.Statements, nil
}

// markFile stores a file's progress, unless its last statement has.
func (e *Engine) markFile(progress *fileProgress) error {
	r := e.NewSession().newRequest()
	r.file = progress
	_, err := r.change(e.ctx, "", func(context.Context) (*change, error) {
		if r.state().files[progress.Path] == *progress {
			return &change{instead: Skipped{}}, nil
		}
		return &change{}, nil
	})
	return err
}
