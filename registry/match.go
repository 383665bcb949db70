package registry

import (
	"cmp"
	"slices"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// Request is a schema as a client sends it. Without a text, it stands for the latest
// version's text with other metadata or rules.
type Request struct {
	Schema
	ID      *int `json:"id,omitempty"`      // only in Import mode
	Version int  `json:"version,omitempty"` // 0: any; Latest: no older version counts as a match
	// Normalize asks for the normalized form, which the config can ask for too.
	Normalize bool `json:"-"`
	// Force skips the compatibility check.
	Force bool `json:"-"`
}

// draft is a request within one subject. Its text is parsed only when that is needed.
type draft struct {
	Schema
	name      subjectName
	subject   *subject
	config    Config
	sent      string // the text as the client wrote it
	normalize bool
	parsed    format.Schema // nil until read; then Text is the stored form
	validated bool

	textHash     uint64 // of Text
	spellingHash uint64 // of sent and normalize
}

// newDraft prepares a request. Its references may name the versions that targets shows.
func (r *Registry) newDraft(name subjectName, req Request, targets Visibility) (*draft, error) {
	d := &draft{Schema: req.Schema, name: name, subject: r.subjects[name], config: r.effectiveConfig(name)}
	if d.Text == "" {
		latest := d.subject.version(Latest)
		if latest == nil {
			return nil, errorf(InvalidSchema, `Invalid schema: it is empty. Send {"schema": "..."}, with the schema's text as one JSON string.`)
		}
		d.Type, d.Text, d.References = latest.Type, latest.Text, latest.References
	}
	d.Type = cmp.Or(d.Type, format.Avro)
	d.Metadata, d.RuleSet = mergeMetadata(d.Metadata), mergeRules(d.RuleSet)
	d.normalize = (req.Normalize || isTrue(d.config.Normalize)) && r.effectiveMode(name) != Import
	d.sent, d.textHash = d.Text, r.hash(d.Text)
	if d.spellingHash = d.textHash; d.normalize {
		d.spellingHash = ^d.textHash
	}
	var err error
	d.References, err = r.pin(name, d.References, targets, d.normalize)
	return d, err
}

// read parses the draft, unless that has been done.
func (r *Registry) read(d *draft, validate bool) error {
	if d.parsed != nil && (d.validated || !validate) {
		return nil
	}
	sent := d.Schema
	sent.Text = d.sent
	parsed, err := r.parse(d.name.context, sent, format.ParseOptions{Validate: validate, Normalize: d.normalize})
	if err != nil {
		return err
	}
	d.parsed, d.validated, d.Text = parsed, validate, parsed.Text()
	d.textHash = r.hash(d.Text)
	return nil
}

// inherit fills in the metadata and rules of the latest version and of the config. It
// reports whether the inherited metadata carried a version property, which it leaves out.
func (d *draft) inherit() (versioned bool) {
	if latest := d.subject.version(Latest); latest != nil {
		versioned = d.Metadata == nil && latest.Metadata.property(versionProperty) != ""
		d.Metadata = cmp.Or(d.Metadata, latest.Metadata.withoutVersion())
		d.RuleSet = cmp.Or(d.RuleSet, latest.RuleSet)
	}
	d.Metadata = mergeMetadata(d.config.DefaultMetadata, d.Metadata, d.config.OverrideMetadata)
	d.RuleSet = mergeRules(d.config.DefaultRuleSet, d.RuleSet, d.config.OverrideRuleSet)
	return versioned
}

// annotatedLike reports whether c has the draft's type, metadata and rules.
func (d *draft) annotatedLike(c *content) bool {
	return c.Type == d.Type && d.Metadata.matches(c.Metadata) && d.RuleSet.equal(c.RuleSet)
}

// matchText finds a version by comparing texts, without parsing. It prefers a live one.
func (d *draft) matchText(eligible func(*version) bool) *version {
	var best *version
	for _, v := range slices.Backward(d.subject.all()) {
		if v.spellingHash.Load() != d.spellingHash && (v.textHash != d.textHash || v.Text != d.Text) {
			continue
		}
		if !eligible(v) || !slices.Equal(v.References, d.References) || !d.annotatedLike(v.content) {
			continue
		}
		if !v.deleted {
			return v
		}
		best = cmp.Or(best, v)
	}
	return best
}

// match returns the eligible version of the draft's subject that is the same schema, or nil.
func (r *Registry) match(d *draft, eligible func(*version) bool) (*version, error) {
	if v := d.matchText(eligible); v != nil || d.subject == nil {
		return v, nil
	}
	// Most drafts that get here are new, and will need validating; but a stored schema
	// must be found even if it would not be valid today.
	if r.read(d, true) != nil {
		if err := r.read(d, false); err != nil {
			return nil, err
		}
	}
	if v := d.matchText(eligible); v != nil {
		v.spellingHash.Store(d.spellingHash)
		return v, nil
	}
	identity := d.parsed.Identity()
	hash := r.hash(identity)
	return d.subject.newest(func(v *version) bool {
		if known := v.identityHash.Load(); known != 0 && known != hash {
			return false
		}
		// A draft without references may have them inlined.
		if !eligible(v) || !d.annotatedLike(v.content) || len(d.References) > 0 && !slices.Equal(v.References, d.References) {
			return false
		}
		stored, err := r.parseStored(v.content)
		if err != nil {
			return false // what cannot be read is not the schema that just was
		}
		storedIdentity := stored.Identity()
		v.identityHash.Store(r.hash(storedIdentity))
		return storedIdentity == identity
	}), nil
}

// Lookup finds the version of a subject that holds the request's schema.
func (r *Registry) Lookup(subject string, req Request, show Visibility) (Entry, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	name := r.unalias(subject)
	var failure error
	for name := range r.namesakes(name) {
		if r.subjects[name].newest(show.shows) == nil {
			continue
		}
		v, err := r.lookupIn(name, req, show)
		if v != nil {
			return v.entry(), nil
		}
		failure = cmp.Or(failure, err, errorf(SchemaNotFound, "Schema not found"))
	}
	return Entry{}, cmp.Or(failure, subjectNotFound(name))
}

func (r *Registry) lookupIn(name subjectName, req Request, show Visibility) (*version, error) {
	d, err := r.newDraft(name, req, All)
	if err != nil {
		return nil, err
	}
	if v, err := r.match(d, show.shows); v != nil || err != nil {
		return v, err
	}
	d.inherit()
	return r.match(d, show.shows)
}
