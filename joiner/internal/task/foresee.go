package task

import "github.com/brooklet-dev/brooklet/joiner/internal/op"

const (
	// lookAhead is the number of a lane's records whose state is fetched from memory together.
	lookAhead = 32
	// cachedState is the size below which a task's state is likely to be in the processor's cache anyway.
	cachedState = 32 << 10
)

// watchers are what a port's operators want to know of its coming records.
type watchers []op.Foresight

// unwrap takes the foresight off an operator that has one.
func (w watchers) unwrap(next op.Operator) (op.Operator, watchers) {
	if stateful, ok := next.(op.Stateful); ok {
		return stateful.Operator, append(w[:len(w):len(w)], stateful.Foresee)
	}
	return next, w
}

// foresee tells the operators the keys of the records that follow a lane's head.
func (t *task) foresee(l *lane) {
	watchers := t.watchers[l.port]
	if l.foreseen = lookAhead; len(watchers) == 0 {
		return
	}
	t.scout = *l
	for n := 0; n < lookAhead && t.scout.advance(); n++ {
		r := t.scout.record
		key := r.Key // of a frame, already as state has it
		if s := t.sources[l.port]; s != nil {
			key = s.stateKey(r.Key)
		}
		for _, foresee := range watchers {
			foresee(key, max(r.Time, 0))
		}
	}
	t.context.Store.Warm()
}

// stateKey returns a record's key as operators store it. A key that cannot be read gives any bytes.
func (s *source) stateKey(key []byte) []byte {
	if s.key != nil {
		if _, err := s.key.Decode(s.row, InnerKey(key, s.plan)); err == nil {
			s.foreseen = op.AppendKey(s.foreseen[:0], s.row, s.keySlots)
		}
	}
	return s.foreseen
}
