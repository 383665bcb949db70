package why

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/placement"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/words"
)

// verdict is why a record gave no row, or a padded one.
type verdict struct {
	cause, message string
	near           []*record
}

func because(cause string, near *record, format string, args ...any) verdict {
	v := verdict{cause: cause, message: fmt.Sprintf(format, args...)}
	if near != nil {
		v.near = []*record{near}
	}
	return v
}

const readFromStart = "run SET 'auto.offset.reset'='earliest' before the query is created"

// judge says what became of a record.
func (r *replay) judge(record *record) (outcome string, v verdict) {
	in := record.input
	switch record.state {
	case pending:
		return Pending, verdict{message: "the query has not read it yet"}
	case beforeStart:
		return Dropped, because(BeforeStart, nil, "the query began at offset %d, the latest at the time, and never read it: %s",
			r.History.Start.At(in.number, record.partition), readFromStart)
	}
	for _, j := range r.joins {
		if a := record.unmatchedAt(j); a != nil {
			if outcome = Missed; a.text == nil && !a.side.keeps {
				outcome = Dropped
			}
			return outcome, r.miss(a)
		}
	}
	switch {
	case record.fault != nil:
		return Dropped, verdict{cause: record.fault.Cause, message: record.faultText()}
	case in.Table && record.Value == nil:
		return Stored, verdict{message: "it deletes its key's row"}
	case in.lookedUp:
		return Stored, verdict{message: fmt.Sprintf("it became its key's row, and is part of %s", words.Count(record.rowCount, "result"))}
	case record.rejected != "" && (in.Table || record.rowCount == 0):
		return Dropped, because(Filtered, nil, "WHERE %s is not true of its row", record.rejected)
	case len(r.joins) == 0:
		return Passed, verdict{message: "it gave " + words.Count(record.rowCount, "row")}
	case len(record.met) == 0:
		return Stored, verdict{message: "a newer row of its key stands in its place"}
	}
	return Matched, verdict{message: fmt.Sprintf("it met %s, and gave %s", record.met[0].place(), words.Count(record.rowCount, "row"))}
}

// unmatchedAt returns a record's row that found no partner in a join, if none of its rows did.
// For a table's row, what counts is how it stands now, or stood when it was replaced.
func (r *record) unmatchedAt(j *join) (unmatched *arrival) {
	for _, a := range r.arrivals {
		switch {
		case a.side.join != j || a.deleted:
		case a.partner == nil:
			unmatched = a
		case !r.input.Table:
			return nil
		case a.isCurrent() && !a.partner.isCurrent():
			unmatched = a
		default:
			unmatched = nil
		}
	}
	return unmatched
}

func (r *record) faultText() string {
	switch in := r.input; {
	case r.fault.Cause == op.CauseNullKey && in.Table:
		return fmt.Sprintf("table %s skipped it for a null key. %s", in.Name, r.keylessAdvice())
	case r.fault.Kind == op.Undecodable:
		if shapes := r.shapes(); len(shapes) > 0 {
			return fmt.Sprintf("%s. The cause: %s", r.fault.Message, shapes[0].advice)
		}
	}
	return r.fault.Message
}

func (r *record) keylessAdvice() string {
	for _, name := range slices.Sorted(maps.Keys(r.input.speller.fields(r.Value))) {
		if declares(r.input.Key.Columns, name) {
			return fmt.Sprintf("Its value has a field %s: %s", name, r.input.rekeyAdvice(name))
		}
	}
	return "Have the producer set a key"
}

// miss explains an arrival that has no partner.
func (r *replay) miss(a *arrival) verdict {
	if a.text == nil {
		return a.nullKey()
	}
	if a.side.join.Kind == plan.StreamStream {
		return r.windowMiss(a)
	}
	other := a.side.other
	key, versions := quoted(*a.text), other.byKey[a.key]
	count := sort.Search(len(versions), func(i int) bool { return versions[i].number > a.until })
	if count > 0 {
		last := versions[count-1]
		if !last.deleted {
			return a.misplaced(last)
		}
		return because(KeyDeleted, last.record(), "key %s was deleted from %s by %s, at %s", key, other.name(), last.record().place(), timeText(last.time))
	}
	if i := slices.IndexFunc(versions, func(version *arrival) bool { return !version.deleted }); i >= 0 {
		first := versions[i]
		when := spanText(first.time-a.time) + " later"
		if first.time <= a.time {
			when = "after the query had processed this record, although its timestamp is no later"
		}
		return because(KeyArrivedLater, first.record(), "key %s appeared in %s %s: %s, at %s. A join sees a table as it is at the time, so write the table's rows first, and with earlier timestamps",
			key, other.name(), when, first.record().place(), timeText(first.time))
	}
	if v, found := a.nearMiss(); found {
		return v
	}
	return r.noSuchKey(a)
}

func (a *arrival) nullKey() verdict {
	record := a.record()
	v := because(NullKey, nil, "%s is null, so it matches nothing", a.side.column.Name)
	if !a.side.keeps {
		v.message += ", and this join drops it"
	}
	if shapes := record.shapes(); len(shapes) > 0 {
		v.message += ": " + shapes[0].advice
	} else if len(a.side.inputs) == 1 && record.input.keyed {
		v.message += ". " + record.keylessAdvice()
	}
	return v
}

func (a *arrival) misplaced(there *arrival) verdict {
	var topics []placement.Topic
	for _, in := range []*input{a.record().input, there.record().input} {
		if in.keyed {
			topics = append(topics, placement.Topic{Name: in.Topic, Census: in.census})
		}
	}
	return because(MisplacedKey, there.record(), "key %s is in %s, but this record was joined in another partition, and state is kept by partition, as in ksqlDB. %s",
		quoted(*a.text), there.record().place(), placement.Describe(topics...))
}

func (r *replay) noSuchKey(a *arrival) verdict {
	other := a.side.other
	v := because(NoSuchKey, nil, "%s has no key %s", other.name(), quoted(*a.text))
	if a.side.join.Window != plan.Unwindowed {
		v.message += " in the window that starts at " + timeText(a.keyWindow.Start)
	}
	for _, in := range other.inputs {
		switch {
		case in.partial:
			v.message += fmt.Sprintf(" in the part of %s that was read", in.Topic)
		case len(in.recent) == 0:
			v.message += fmt.Sprintf(": the topic %s is empty", in.Topic)
		}
		if slices.Contains(r.Derived, in.Name) {
			v.message += fmt.Sprintf("; a query writes %s, so ask why of that too", in.Name)
		}
	}
	return v
}

// windowMiss explains a stream's record that met none of the other stream's.
func (r *replay) windowMiss(a *arrival) verdict {
	s, j, key := a.side, a.side.join, quoted(*a.text)
	from, to := a.window()
	closes, now := to, j.streamTime(a.partition)
	if j.Hold {
		closes += min(j.Grace, farFuture)
	}
	held := j.Hold && s.keeps && !a.padded
	waits := fmt.Sprintf("waits for stream time to pass %s; that is at %s in partition %d, and only a later record there moves it", timeText(closes), timeText(now), a.partition)

	nearest, gap := a.nearestInTime()
	v, found := a.nearMiss()
	switch {
	case nearest != nil && gap == 0 && nearest.partition != a.partition:
		v = a.misplaced(nearest)
	case nearest != nil && gap == 0:
		v = because(OutsideWindow, nearest.record(), "%s has key %s within the window, but one of the two came after the window and its grace of %s had passed; raise GRACE PERIOD",
			nearest.record().place(), key, spanText(j.Grace))
	case found:
	case nearest != nil && (nearest.partner == nil || !held && now > closes):
		v = because(OutsideWindow, nearest.record(), "the nearest record of %s with key %s is %s, at %s: %s outside the window from %s to %s",
			s.other.name(), key, nearest.record().place(), timeText(nearest.time), spanText(gap), timeText(from), timeText(to))
	case held:
		return because(WindowOpen, nil, "%s has no match for key %s yet, and the padded row %s", s.other.name(), key, waits)
	case now <= closes:
		return because(WindowOpen, nil, "%s has no match for key %s yet, and the window %s", s.other.name(), key, waits)
	default:
		v = r.noSuchKey(a)
	}
	if held {
		v.message += " (its padded row " + waits + ")"
	}
	return v
}

// nearestInTime returns the other side's arrival with a's key that is nearest to a's window, and how far outside it is.
func (a *arrival) nearestInTime() (nearest *arrival, gap int64) {
	other := a.side.other
	sorted, known := other.near().byTime[a.key]
	if !known {
		sorted = slices.DeleteFunc(slices.Clone(other.byKey[a.key]), func(b *arrival) bool { return b.deleted })
		slices.SortStableFunc(sorted, func(a, b *arrival) int { return cmp.Compare(a.time, b.time) })
		other.near().byTime[a.key] = sorted
	}
	from, to := a.window()
	i := sort.Search(len(sorted), func(i int) bool { return sorted[i].time >= from })
	for _, b := range sorted[max(i-1, 0):min(i+1, len(sorted))] {
		if distance := max(from-b.time, b.time-to, 0); nearest == nil || distance < gap {
			nearest, gap = b, distance
		}
	}
	return nearest, gap
}
