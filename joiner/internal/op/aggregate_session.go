package op

import (
	"encoding/binary"
	"sort"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// sessions aggregates by session windows, merging those that a record connects.
type sessions struct {
	*aggregate
	plan.Window
	streamTime *int64
	spans      *state.Table // a key's sessions, in order
	open       *state.Queue // by the end that a session had when it was queued
	absorbed   group

	windowKey, list []byte
}

// spanList is a sorted list of windows that do not overlap, 16 bytes each.
type spanList []byte

const spanSize = 16

func (l spanList) len() int { return len(l) / spanSize }

func (l spanList) at(i int) Window {
	return Window{int64(binary.BigEndian.Uint64(l[i*spanSize:])), int64(binary.BigEndian.Uint64(l[i*spanSize+8:]))}
}

// endingFrom returns the position of the first window that ends at or after a time.
func (l spanList) endingFrom(time int64) int {
	return sort.Search(l.len(), func(i int) bool { return l.at(i).End >= time })
}

func newSessions(a *aggregate, name string) *sessions {
	s := &sessions{
		aggregate: a, Window: a.plan.Window, absorbed: a.newGroup(), streamTime: a.Store.Clock(name),
		spans: a.Store.Table(name + "-spans"), open: a.Store.Queue(name + "-open"),
	}
	a.onAdvance(s.streamTime, s.closePassed)
	return s
}

func (s *sessions) update(key []byte, e *Event) error {
	*s.streamTime = max(*s.streamTime, e.Time)
	stored, _ := s.spans.Get(key)
	spans := spanList(stored)
	first := spans.endingFrom(e.Time - s.Size)
	merged, end := Window{e.Time, e.Time}, first
	for ; end < spans.len() && spans.at(end).Start <= later(e.Time, s.Size); end++ {
		merged = Window{min(merged.Start, spans.at(end).Start), max(merged.End, spans.at(end).End)}
	}
	if merged.End < s.closeTime() {
		s.Drop(CauseLate, "the record's time is %d, and its session has closed; stream time is %d. A longer GRACE PERIOD would keep it",
			e.Time, *s.streamTime)
		return nil
	}
	s.begin(&s.group, e)
	for i := first; i < end; i++ {
		if err := s.absorb(key, spans.at(i), merged); err != nil {
			return err
		}
	}
	if err := s.apply(s.keyOf(key, merged), merged, e); err != nil {
		return err
	}
	if first == end {
		s.open.Add(merged.End, key)
	}
	s.list = append(appendWindow(append(s.list[:0], spans[:first*spanSize]...), plan.Session, merged), spans[end*spanSize:]...)
	s.spans.Put(key, s.list)
	return s.closePassed()
}

func (s *sessions) closeTime() int64 { return *s.streamTime - s.Grace - s.Size }

func (s *sessions) closePassed() error {
	if s.plan.Final {
		return s.closeBefore(s.closeTime())
	}
	return s.closeBefore(min(s.closeTime(), *s.streamTime-s.Retention))
}

// absorb merges a session into s.group, and withdraws its row.
func (s *sessions) absorb(key []byte, window, merged Window) error {
	if _, err := s.load(&s.absorbed, s.keyOf(key, window)); err != nil {
		return err
	}
	s.groups.Delete(s.windowKey)
	for i, call := range s.plan.Calls {
		if err := call.Func.Merge(s.group.calls[i], s.absorbed.calls[i]); err != nil {
			return err
		}
	}
	s.group.time = max(s.group.time, s.absorbed.time)
	if merged.Start == merged.End {
		s.group.values[0] = s.absorbed.values[0] // the same single point, whose row is only updated
		return nil
	}
	return s.withdraw(&s.absorbed, window)
}

// closeBefore finishes the sessions that end before a time. One that has grown since it was queued is queued again.
func (s *sessions) closeBefore(time int64) error {
	for s.open.Next() < time {
		queued := s.open.Next()
		for _, key := range s.open.Pop() {
			stored, _ := s.spans.Get(key)
			spans := spanList(stored)
			at := spans.endingFrom(queued)
			if at == spans.len() || spans.at(at).Start > queued {
				continue
			}
			window := spans.at(at)
			if window.End > queued {
				s.open.Add(window.End, key)
				continue
			}
			if err := s.finish(s.keyOf(key, window), window); err != nil {
				return err
			}
			if s.list = append(append(s.list[:0], spans[:at*spanSize]...), spans[(at+1)*spanSize:]...); len(s.list) == 0 {
				s.spans.Delete(key)
			} else {
				s.spans.Put(key, s.list)
			}
		}
	}
	return nil
}

func (s *sessions) keyOf(key []byte, window Window) []byte {
	s.windowKey = appendWindow(append(s.windowKey[:0], key...), plan.Session, window)
	return s.windowKey
}
