package registry

// SharedLog is a log that several registries follow, and that one at a time may write.
type SharedLog interface {
	// Append stores all of the records or none. When it returns nil, Take includes them.
	// An *Error reaches the caller of the change as it is.
	Append(records []Record) error
	// Take returns the records that have arrived since its last call, in order.
	Take() []Record
	// Skipped hears of a record that cannot be read.
	Skipped(record Record, cause error)
}

// CatchUp applies what has arrived in the shared log. A change that is under way ends first.
func (r *Registry) CatchUp() {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.applyShared()
}

// commitShared applies the changes as they come back, so that every registry sees one order.
func (r *Registry) commitShared(changes []change, records []Record) error {
	for i, c := range changes {
		if c.key.Type != schemaKey {
			continue
		}
		records[i].HighestID = r.maxID(parseName(c.key.Subject).context)
		if c.value != nil {
			records[i].HighestID = max(records[i].HighestID, *c.value.ID)
		}
	}
	defer r.applyShared()
	return r.options.Shared.Append(records)
}

func (r *Registry) applyShared() {
	records := r.options.Shared.Take()
	if len(records) == 0 {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range records {
		c, err := decodeChange(record)
		if err != nil {
			r.options.Shared.Skipped(record, err)
			continue
		}
		_ = r.log.append([]Record{record}) // it is in memory
		r.apply(c, record.Timestamp)
		if record.HighestID > 0 {
			space := r.space(parseName(c.key.Subject).context)
			space.maxID = max(space.maxID, record.HighestID)
		}
	}
	r.announce()
}
