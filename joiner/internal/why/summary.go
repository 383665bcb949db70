package why

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/placement"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

const (
	keptExamples = 3
	// listedForKey bounds the records that an answer about a key lists.
	listedForKey = 100
	// shapeSample is how many of an input's newest records are compared with its declaration.
	shapeSample = 100
	valueLimit  = 1000
)

func (r *replay) report(q Question) Report {
	report := Report{Query: r.Name}
	outcomes := map[*input]map[string]int{}
	for _, source := range r.Plan.Sources() {
		in := inputOf(r.inputs, source)
		outcomes[in] = map[string]int{}
		report.Inputs = append(report.Inputs, Input{
			Name: in.Name, Topic: in.Topic, Table: in.Table, Partitions: len(in.rest.next),
			Partitioner: in.census.Fit().Name, Outcomes: outcomes[in], Partial: in.partial,
		})
	}
	for _, j := range r.joins {
		report.Joins = append(report.Joins, j.describe())
	}
	picked, partners := 0, r.olderPartners(q)
	for _, t := range slices.Backward(r.records) {
		if partners[t.record] {
			report.Records = append(report.Records, t.export(r.judge(t.record)))
		}
		if !t.picked {
			continue
		}
		outcome, v := r.judge(t.record)
		outcomes[t.input][outcome]++
		if picked++; q.All || (q.Key != "" || q.Record != nil) && picked <= listedForKey {
			report.Records = append(report.Records, t.export(outcome, v))
		}
		if v.cause != "" {
			report.count(t.record, outcome, v)
		}
	}
	slices.Reverse(report.Records)
	if q.Partners {
		report.Records = r.withPartners(report.Records, cmp.Or(q.Recent, defaultRecent))
	}
	slices.SortStableFunc(report.Causes, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Input, b.Input), cmp.Compare(a.Cause, b.Cause))
	})
	r.findMisplaced()
	report.Findings = append(r.findings, r.shapeFindings()...)
	report.Notes = r.notes(q, picked, len(report.Records))
	return report
}

// olderPartners returns the table rows that recent records met, for a list of all, which would otherwise lack them.
func (r *replay) olderPartners(q Question) map[*record]bool {
	partners := map[*record]bool{}
	for _, t := range slices.Backward(r.records) {
		for _, met := range t.met {
			if q.All && !met.picked && met.input.lookedUp && len(partners) < cmp.Or(q.Recent, defaultRecent) {
				partners[met] = true
			}
		}
	}
	return partners
}

// count takes records from the newest to the oldest.
func (report *Report) count(record *record, outcome string, v verdict) {
	i := slices.IndexFunc(report.Causes, func(c Cause) bool { return c.Cause == v.cause && c.Input == record.input.Name })
	if i < 0 {
		i, report.Causes = len(report.Causes), append(report.Causes, Cause{Cause: v.cause, Input: record.input.Name})
	}
	cause := &report.Causes[i]
	if cause.Count++; cause.Count <= keptExamples {
		cause.Examples = slices.Insert(cause.Examples, 0, record.export(outcome, v))
	}
}

func (r *record) export(outcome string, v verdict) Record {
	places := func(records []*record) (places []Place) {
		for _, record := range records {
			places = append(places, record.place())
		}
		return places
	}
	clipped := func(text *string) *string {
		if text == nil {
			return nil
		}
		return new(clip(*text, valueLimit))
	}
	exported := Record{
		Place: r.place(), Input: r.input.Name, Time: r.Time, Key: clipped(r.keyText), JoinKey: clipped(r.joinText),
		Outcome: outcome, Cause: v.cause, Message: v.message, Rows: r.rows, RowCount: r.rowCount, Met: places(r.met), Near: places(v.near),
	}
	if r.Value != nil {
		exported.Value = clipped(new(r.input.speller.guess(r.Value).Text))
	}
	return exported
}

// findMisplaced shows the records to the watch of a running query, as one round.
func (r *replay) findMisplaced() {
	var batches []task.Batch
	for _, in := range r.inputs {
		byPartition := make([][]task.Record, len(in.rest.next))
		for _, record := range in.records() {
			if record.state == processed && int(record.partition) < len(byPartition) {
				byPartition[record.partition] = append(byPartition[record.partition], record.Record)
			}
		}
		for partition, records := range byPartition {
			batches = append(batches, task.Batch{Input: in.number, Partition: int32(partition), Records: records})
		}
	}
	if !r.OnePartition {
		placement.NewWatch(r.Plan, r.Codecs, r.find).Check(batches)
	}
}

func (r *replay) shapeFindings() (findings []Finding) {
	for _, in := range r.inputs {
		// Two inputs whose struct keys are both read as text still join.
		joins := slices.ContainsFunc(in.recent, func(record *record) bool { return len(record.met) > 0 })
		seen := map[shape]bool{}
		for _, record := range in.recent[max(len(in.recent)-shapeSample, 0):] {
			for _, s := range record.shapes() {
				if kind := (shape{cause: s.cause, inKey: s.inKey}); !seen[kind] && (!s.inKey || record.badKey || !joins) {
					seen[kind] = true
					findings = append(findings, Finding{Cause: s.cause, Message: s.advice, Subject: in.Topic, Problem: true})
				}
			}
		}
	}
	return findings
}

func (r *replay) notes(q Question, picked, listed int) (notes []string) {
	switch {
	case picked == 0 && q.Record != nil:
		notes = append(notes, fmt.Sprintf("the query's inputs have no record %s", q.Record))
	case picked == 0 && q.Key != "":
		notes = append(notes, fmt.Sprintf("no record that was read has the key %s, or is joined on it", quoted(q.Key)))
	case q.Key != "" && listed < picked:
		notes = append(notes, fmt.Sprintf("only the newest %d of the key's %d records are listed", listed, picked))
	}
	forgotten := false
	for _, in := range r.inputs {
		if len(in.rest.open()) > 0 && q.Key == "" && q.Record == nil {
			notes = append(notes, fmt.Sprintf("the counts for %s are of its newest %d records", in.Topic, len(in.recent)))
		}
		if in.partial && (in.Table || in.windowed || q.Key != "") {
			notes = append(notes, fmt.Sprintf("the oldest records of %s were not read, so the query may have found a key that this answer misses; --search reads more", in.Topic))
		}
		forgotten = forgotten || r.History != nil && slices.ContainsFunc(in.records(), func(record *record) bool {
			return record.picked && record.state == processed && record.Offset < r.History.Known.At(in.number, record.partition)
		})
	}
	if forgotten && len(r.joins) > 0 {
		notes = append(notes, "some records were processed before a restart, or long ago; they are taken to have come in the order of their timestamps")
	}
	return notes
}
