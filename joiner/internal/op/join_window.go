package op

import (
	"encoding/binary"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// streamJoin matches two streams' records that have one key and are close in time.
//
// Each side keeps its records in a log. With GRACE PERIOD, an outer side also holds its
// unmatched ones, and pads them once stream time has passed their window and the grace.
type streamJoin struct {
	*join
	streamTime  *int64
	left, right streamSide
	heldKey     []byte
}

type streamSide struct {
	*side
	// A record at time t matches the other side's from t-back to t+ahead.
	back, ahead int64
	log         *state.Log
	held        *state.Table // by time and key
	due         *state.Queue
}

func windowJoin(j *join) (left, right Operator) {
	before, after := j.plan.Bounds()
	newSide := func(s *side, back, ahead int64) streamSide {
		return streamSide{
			side: s, back: back, ahead: ahead,
			log:  j.Store.Log(s.name, before+after, before+after+j.plan.Grace),
			held: j.Store.Table(s.name + "-held"), due: j.Store.Queue(s.name + "-due"),
		}
	}
	w := &streamJoin{
		join: j, streamTime: j.Store.Clock(j.name),
		left: newSide(&j.left, before, after), right: newSide(&j.right, after, before),
	}
	j.onAdvance(w.streamTime, w.release)
	input := func(own, other *streamSide) Operator {
		return Stateful{Func(func(e *Event) error { return w.push(own, other, e) }), func(key []byte, time int64) {
			own.log.Expect(key, time, time)
			other.log.Expect(key, time-own.back, later(time, own.ahead))
		}}
	}
	return input(&w.left, &w.right), input(&w.right, &w.left)
}

func (w *streamJoin) push(own, other *streamSide, e *Event) error {
	*w.streamTime = max(*w.streamTime, e.Time)
	if done, err := w.unusable(own.side, other.side, e); done {
		return err
	}
	if w.plan.Hold && e.Time == *w.streamTime {
		if err := w.release(); err != nil {
			return err
		}
	}
	key := w.take(own.side, e)
	until := later(e.Time, own.ahead)
	matches := other.log.Search(key, e.Time-own.back, until)
	w.count(len(matches) > 0)
	for _, match := range matches {
		if _, err := row.Decode(other.row, match.Value); err != nil {
			return err
		}
		if w.plan.Hold && other.keep {
			other.held.Delete(w.holdKey(match.Time, key))
		}
		if err := w.emit(Upsert, max(e.Time, match.Time), e.Window); err != nil {
			return err
		}
	}
	w.stored = row.Append(w.stored[:0], e.Row)
	own.log.Append(key, e.Time, w.stored)
	if len(matches) > 0 || !own.keep {
		return nil
	}
	if !w.plan.Hold || until < *w.streamTime {
		clear(other.row)
		return w.emit(Upsert, e.Time, e.Window)
	}
	if w.plan.Window != plan.Unwindowed {
		w.stored = binary.AppendVarint(binary.AppendVarint(w.stored, e.Window.Start), e.Window.End)
	}
	if !own.held.Append(w.holdKey(e.Time, key), w.stored) {
		own.due.Add(e.Time, key)
	}
	return nil
}

// release pads the held records whose window has closed: by time, right before left, then by key.
func (w *streamJoin) release() error {
	closed := func(s *streamSide) bool { return s.due.Next() < *w.streamTime-s.ahead-w.plan.Grace }
	for {
		own, other := &w.right, &w.left
		if closed(other) && (!closed(own) || other.due.Next() < own.due.Next()) {
			own, other = other, own
		} else if !closed(own) {
			return nil
		}
		clear(other.row)
		time := own.due.Next()
		for _, key := range own.due.Pop() {
			if err := w.pad(own, time, w.holdKey(time, key)); err != nil {
				return err
			}
		}
	}
}

func (w *streamJoin) pad(s *streamSide, time int64, heldKey []byte) (err error) {
	rows, _ := s.held.Get(heldKey) // none, if they have matched since
	s.held.Delete(heldKey)
	for len(rows) > 0 && err == nil {
		if rows, err = row.Decode(s.row, rows); err != nil {
			break
		}
		var window Window
		if w.plan.Window != plan.Unwindowed {
			window.Start, rows = cutVarint(rows)
			window.End, rows = cutVarint(rows)
		}
		w.out[0] = s.row[s.key]
		err = w.emit(Upsert, time, window)
	}
	return err
}

func (w *streamJoin) holdKey(time int64, key []byte) []byte {
	w.heldKey = append(binary.AppendVarint(w.heldKey[:0], time), key...)
	return w.heldKey
}

func cutVarint(b []byte) (int64, []byte) {
	n, size := binary.Varint(b)
	return n, b[size:]
}
