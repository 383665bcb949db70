package why

import "slices"

// withPartners adds to listed records at most limit older ones that they name, and keeps the order
// of processing. The partners of the newest records go first.
func (r *replay) withPartners(listed []Record, limit int) (all []Record) {
	known, named := map[Place]bool{}, map[Place]bool{}
	for _, record := range listed {
		known[record.Place] = true
	}
	for _, record := range slices.Backward(listed) {
		for _, place := range slices.Concat(record.Met, record.Near) {
			if !known[place] && len(named) < limit {
				named[place] = true
			}
		}
	}
	for _, t := range r.records {
		if len(listed) > 0 && listed[0].Place == t.place() && listed[0].Input == t.input.Name {
			all, listed = append(all, listed[0]), listed[1:]
		} else if named[t.place()] {
			all = append(all, t.export(r.judge(t.record)))
		}
	}
	return all
}
