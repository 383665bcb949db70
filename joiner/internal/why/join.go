package why

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// join is what a replay saw of one plan.Join.
type join struct {
	*plan.Join
	left, right *side
	streamTimes map[int32]int64 // as the records have moved them
	advanced    int64
}

// side is one input of a join.
type side struct {
	join   *join
	other  *side
	inputs []*input // one, or those of the joins before
	slot   int
	column row.Field // what is joined on
	keeps  bool      // its unmatched rows are padded
	// A record at time t meets the other side's from t-back to t+ahead.
	back, ahead int64

	byKey   map[string][]*arrival // in the order of arrival
	current map[string]*arrival   // a table's rows, by primary key
	index   *nearIndex
}

// arrival is a row that reached a join.
type arrival struct {
	side      *side
	origin    []*record
	number    int // in the order of arrival
	until     int // the number of the arrival that replaced it in its table
	partition int32
	time      int64
	key       string  // as the join compares it
	text      *string // the same for people; nil if it is null
	keyWindow op.Window
	deleted   bool

	partner *arrival // the last that it was joined with
	padded  bool
}

// record returns the input record that stands for an arrival.
func (a *arrival) record() *record { return a.origin[0] }

func (a *arrival) isCurrent() bool { return a.until == math.MaxInt }

// farFuture caps times and spans, so that adding three cannot overflow.
const farFuture = math.MaxInt64 / 4

// window returns the times of the records that a stream's arrival can meet.
func (a *arrival) window() (from, to int64) {
	return a.time - a.side.back, min(a.time, farFuture) + min(a.side.ahead, farFuture)
}

func (r *replay) newJoin(n *plan.Join) *join {
	j := &join{Join: n, streamTimes: map[int32]int64{}}
	newSide := func(node plan.Node, slot int, keeps bool) *side {
		s := &side{join: j, slot: slot, column: r.Plan.Slot(node, slot), keeps: keeps, byKey: map[string][]*arrival{}, current: map[string]*arrival{}}
		for _, source := range (&plan.Query{Root: node}).Sources() {
			s.inputs = append(s.inputs, inputOf(r.inputs, source))
		}
		return s
	}
	j.left, j.right = newSide(n.Left, n.LeftKey, n.KeepLeft), newSide(n.Right, n.RightKey, n.KeepRight)
	j.left.other, j.right.other = j.right, j.left
	j.left.back, j.left.ahead = n.Bounds()
	j.right.ahead, j.right.back = n.Bounds()
	r.joins = append(r.joins, j)
	return j
}

func inputOf(inputs []*input, source *plan.Source) *input {
	return inputs[slices.IndexFunc(inputs, func(in *input) bool { return in.Source == source })]
}

// arrive notes a row on its way into a join, and returns its number.
func (r *replay) arrive(s *side, partition int32, e *op.Event) int {
	j, key := s.join, row.AppendKey(nil, e.Row[s.slot])
	if j.Window != plan.Unwindowed {
		key = binary.AppendVarint(key, e.Window.Start)
	}
	if j.Window == plan.Session {
		key = binary.AppendVarint(key, e.Window.End)
	}
	a := &arrival{
		side: s, origin: r.origin, number: len(r.arrivals), until: math.MaxInt, partition: partition, time: e.Time,
		key: string(key), text: textOf(e.Row[s.slot], s.column.Type), keyWindow: e.Window, deleted: e.Change == op.Delete,
	}
	r.arrivals, s.byKey[a.key] = append(r.arrivals, a), append(s.byKey[a.key], a)
	j.streamTimes[partition] = max(j.streamTimes[partition], e.Time)
	for _, record := range a.origin {
		if !record.input.lookedUp {
			record.arrivals = append(record.arrivals, a)
		}
	}
	switch {
	case j.Kind == plan.StreamTable:
		a.until = a.number
	case j.Kind == plan.ForeignKey && s == j.left:
		key = key[:0]
		for _, slot := range j.PrimaryKey {
			key = row.AppendKey(key, e.Row[slot])
		}
		s.replace(string(key), a)
	case j.Kind != plan.StreamStream:
		s.replace(a.key, a)
	}
	return a.number
}

func (s *side) replace(primaryKey string, a *arrival) {
	if old := s.current[primaryKey]; old != nil {
		old.until = a.number
	}
	s.current[primaryKey] = a
}

func (r *replay) arrivalOf(tag row.Value) *arrival {
	if tag.IsNull() {
		return nil
	}
	return r.arrivals[tag.Int()]
}

// joined notes a join's result. A side that is padded has no arrival.
func (r *replay) joined(left, right *arrival, change op.Change) {
	switch {
	case left == nil && (right == nil || change == op.Delete):
		r.origin = []*record{r.current}
	case left == nil:
		r.origin, right.padded = right.origin, true
	case right == nil:
		r.origin, left.padded = left.origin, true
	default:
		if r.origin = slices.Concat(left.origin, right.origin); change != op.Delete {
			left.meet(right)
			right.meet(left)
		}
	}
}

func (a *arrival) meet(other *arrival) {
	a.partner = other
	for _, own := range a.origin {
		for _, theirs := range other.origin {
			if own.picked && len(own.met) < keptPartners && !slices.Contains(own.met, theirs) {
				own.met = append(own.met, theirs)
			}
		}
	}
}

func (s *side) name() string {
	names := make([]string, len(s.inputs))
	for i, in := range s.inputs {
		names[i] = in.Name
	}
	if len(names) == 1 {
		return names[0]
	}
	return "(" + strings.Join(names, " and ") + ")"
}

func (j *join) streamTime(partition int32) int64 { return max(j.streamTimes[partition], j.advanced) }

func (j *join) describe() Join {
	described := Join{
		Kind: [...]string{plan.StreamStream: "stream-stream", plan.StreamTable: "stream-table", plan.TableTable: "table-table", plan.ForeignKey: "foreign-key"}[j.Kind],
		Type: map[[2]bool]string{{}: "INNER", {true, false}: "LEFT", {false, true}: "RIGHT", {true, true}: "FULL"}[[2]bool{j.KeepLeft, j.KeepRight}],
		Left: j.left.name(), Right: j.right.name(), On: fmt.Sprintf("%s = %s", j.left.column.Name, j.right.column.Name),
	}
	if j.Kind == plan.StreamStream {
		described.Window = &Window{j.left.back, j.left.ahead, j.Grace, j.Hold, map[int32]int64{}}
		for partition := range j.streamTimes {
			described.Window.StreamTimes[partition] = j.streamTime(partition)
		}
	}
	return described
}
