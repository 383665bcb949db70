package registry

import (
	"math"
	"slices"
)

// Register adds a schema to a subject as its next version, and reports true. If a live
// version already holds it, it returns that one and changes nothing, in any mode.
func (r *Registry) Register(subject string, req Request) (entry Entry, added bool, err error) {
	if req.ID != nil && *req.ID < 0 {
		req.ID = nil // Confluent's Java client sends -1 for none
	}
	if entry, known := r.registered(subject, req); known {
		return entry, false, nil
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	before := r.applied
	v, err := r.register(r.unalias(subject), req)
	if err != nil {
		return Entry{}, false, err
	}
	return v.entry(), r.applied > before, nil
}

// registered answers the producers that send a known text again, without waiting for writers.
func (r *Registry) registered(subject string, req Request) (Entry, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	name := r.unalias(subject)
	if r.subjects[name] == nil {
		return Entry{}, false
	}
	d, err := r.newDraft(name, req, All)
	if err != nil || !d.matchesAsSent(req) {
		return Entry{}, false
	}
	if v := d.matchText(d.eligible(req)); v != nil {
		return v.entry(), true
	}
	return Entry{}, false
}

// matchesAsSent reports whether a match counts before metadata and rules are inherited.
func (d *draft) matchesAsSent(req Request) bool {
	c := d.config
	return req.Text != "" && c.DefaultMetadata == nil && c.OverrideMetadata == nil && c.DefaultRuleSet == nil && c.OverrideRuleSet == nil
}

// eligible tells which versions may answer a registration.
func (d *draft) eligible(req Request) func(*version) bool {
	number := req.Version
	if latest := d.subject.version(Latest); number == Latest && latest != nil {
		number = latest.number
	}
	return func(v *version) bool {
		return !v.deleted && (number == 0 || number == v.number) && (req.ID == nil || *req.ID == v.id)
	}
}

func (r *Registry) register(name subjectName, req Request) (*version, error) {
	if err := name.validateHolder(); err != nil {
		return nil, err
	}
	mode, targets := r.effectiveMode(name), Live
	if mode == Import {
		targets = All
	}
	d, err := r.newDraft(name, req, targets)
	if err != nil {
		return nil, err
	}
	if d.matchesAsSent(req) || mode == Import {
		if v, err := r.match(d, d.eligible(req)); v != nil || err != nil {
			return v, err
		}
	}
	if mode == Import {
		return r.importVersion(d, req)
	}
	versioned := d.inherit()
	if d.Metadata != nil || d.RuleSet != nil || !d.matchesAsSent(req) {
		if v, err := r.match(d, d.eligible(req)); v != nil || err != nil {
			return v, err
		}
	}
	if err := r.checkWritable(name); err != nil {
		return nil, err
	}
	number := d.subject.nextNumber()
	switch {
	case req.ID != nil:
		return nil, errorf(NotPermitted, "Subject %s is not in import mode, so the registry chooses the id. Leave out id, or set the mode to IMPORT.", name)
	case req.Version != 0 && req.Version != Latest && req.Version != number:
		return nil, errorf(InvalidSchema, "Version %d is not the next version of subject '%s', which is %d.", req.Version, name, number)
	case req.Version != 0 || versioned || d.Metadata.property(versionProperty) != "":
		d.Metadata = d.Metadata.withVersion(number)
	}
	if err := r.validate(d); err != nil {
		return nil, err
	}
	if !req.Force {
		verdict, err := r.judge(d, d.subject.all())
		if err != nil {
			return nil, err
		}
		if !verdict.Compatible() {
			return nil, verdict.refusal(name)
		}
	}
	return r.addNext(d, number)
}

// validate applies the checks for a new schema, as far as the config asks for them.
func (r *Registry) validate(d *draft) error {
	if !isFalse(d.config.ValidateRules) {
		if err := d.RuleSet.validate(); err != nil {
			return err
		}
	}
	return r.read(d, !isFalse(d.config.ValidateNewSchemas))
}

// addNext stores a draft under the id that its content already has, or else a new one.
func (r *Registry) addNext(d *draft, number int) (*version, error) {
	known := r.byGUID(d.name.context, d.Digest())
	i := slices.IndexFunc(known, func(c *content) bool { return c.equal(d.Schema) })
	if i < 0 {
		return r.store(d, number, r.maxID(d.name.context)+1)
	}
	// The schema's soft-deleted versions in this subject give way to the new one.
	var superseded []change
	for _, v := range d.subject.all() {
		if v.content == known[i] && v.deleted && len(r.referrers[versionName{d.name, v.number}]) == 0 {
			superseded = append(superseded, dropVersion(d.name, v.number))
		}
	}
	return r.store(d, number, known[i].id, superseded...)
}

// importVersion stores a draft under the id and version that the client chose.
func (r *Registry) importVersion(d *draft, req Request) (*version, error) {
	if req.ID == nil {
		return nil, errorf(NotPermitted, "Subject %s is in import mode, so a schema must bring its id. Add id, or set the mode to READWRITE.", d.name)
	}
	number := req.Version
	if number == 0 || number == Latest {
		number = d.subject.nextNumber()
	}
	if err := r.read(d, false); err != nil {
		return nil, err
	}
	if held := r.byID(d.name.context, *req.ID); held != nil && !held.equal(d.Schema) {
		return nil, errorf(NotPermitted, "Overwrite new schema with id %d is not permitted: %s holds another schema under it.", held.id, held.holders[0].place())
	}
	if v := d.subject.version(number); v != nil && v.id != *req.ID {
		return nil, errorf(NotPermitted, "Overwriting %s is not permitted: it holds schema %d. Delete it permanently first.", v.place(), v.id)
	}
	return r.store(d, number, *req.ID)
}

func (r *Registry) store(d *draft, number, id int, then ...change) (*version, error) {
	if id > math.MaxInt32 || number < 1 || number > math.MaxInt32 {
		return nil, errorf(InvalidSchema, "Id %d with version %d cannot be stored: the range of each ends at %d, and versions start at 1.", id, number, math.MaxInt32)
	}
	var changes []change
	if _, listed := slices.BinarySearch(r.contexts, d.name.context); !listed && d.name.context != defaultContext {
		changes = append(changes, contextChange(d.name.context, true))
	}
	changes = append(changes, putVersion(d.name, number, id, d.Schema, false))
	if err := r.commit(append(changes, then...)...); err != nil {
		return nil, err
	}
	v := r.subjects[d.name].version(number)
	if v == nil || v.id != id || v.Text != d.Text {
		return nil, errorf(StoreFailed, "Another registry wrote id %d or this version at the same time. Put all registries of one topic into one group.", id)
	}
	v.spellingHash.Store(d.spellingHash)
	r.parsed.keep(v.content, d.parsed)
	return v, nil
}
