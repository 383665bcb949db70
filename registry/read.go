package registry

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Visibility chooses between live and soft-deleted versions.
type Visibility int

// The visibilities.
const (
	Live Visibility = iota
	All
	DeletedOnly
)

func (show Visibility) shows(v *version) bool {
	return show == All || v.deleted == (show == DeletedOnly)
}

func (show Visibility) filter(versions []*version) []*version {
	return slices.DeleteFunc(slices.Clone(versions), func(v *version) bool { return !show.shows(v) })
}

func numbers(versions []*version) []int {
	list := make([]int, len(versions))
	for i, v := range versions {
		list[i] = v.number
	}
	return list
}

// namesakes yields name and, if it is in the default context, the same name in every other.
func (s *state) namesakes(name subjectName) iter.Seq[subjectName] {
	return func(yield func(subjectName) bool) {
		if !yield(name) || name.context != defaultContext {
			return
		}
		for _, context := range s.contexts {
			if !yield(subjectName{context, name.local}) {
				return
			}
		}
	}
}

// Version returns one version of a subject, or its Latest.
func (r *Registry) Version(subject string, number int, show Visibility) (Entry, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	v, err := r.findVersion(subject, number, show)
	if err != nil {
		return Entry{}, err
	}
	return v.entry(), nil
}

func (s *state) findVersion(subject string, number int, show Visibility) (*version, error) {
	name := s.unalias(subject)
	for name := range s.namesakes(name) {
		if v := s.subjects[name].version(number); v != nil && show.shows(v) {
			return v, nil
		}
	}
	if s.subjects[name].newest(show.shows) == nil {
		return nil, subjectNotFound(name)
	}
	return nil, versionNotFound(number)
}

// Versions lists the numbers of a subject's versions. With negate, soft-deleted ones are negative.
func (r *Registry) Versions(subject string, show Visibility, negate bool) ([]int, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	name := r.unalias(subject)
	versions := show.filter(r.subjects[name].all())
	if len(versions) == 0 {
		return nil, subjectNotFound(name)
	}
	list := numbers(versions)
	for i, v := range versions {
		if negate && v.deleted {
			list[i] = -v.number
		}
	}
	return list, nil
}

// WithProperties returns the newest version of a subject whose metadata has all the properties.
func (r *Registry) WithProperties(subject string, properties map[string]string, show Visibility) (Entry, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	name := r.unalias(subject)
	if r.subjects[name].newest(show.shows) == nil {
		return Entry{}, subjectNotFound(name)
	}
	found := r.subjects[name].newest(func(v *version) bool {
		for key, want := range properties {
			if got, has := v.Metadata.orEmpty().Properties[key]; !has || got != want {
				return false
			}
		}
		return show.shows(v) && v.Metadata != nil
	})
	if found == nil {
		return Entry{}, errorf(SchemaNotFound, "Schema not found")
	}
	return found.entry(), nil
}

// ReferencedBy lists the ids of the schemas that refer to a version, ascending.
func (r *Registry) ReferencedBy(subject string, number int, show Visibility) ([]int, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	v, err := r.findVersion(subject, number, All)
	if err != nil {
		return nil, err
	}
	var ids []int
	for _, referrer := range show.filter(r.referrers[versionName{v.subject.name, v.number}]) {
		ids = append(ids, referrer.id)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// ByID returns a schema as one of its holders has it, even if all are soft-deleted. Ids are
// unique only within a context, so subject, which may be empty, says where to look.
func (r *Registry) ByID(id int, subject string) (Entry, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	v, err := r.findID(id, subject)
	if err != nil {
		return Entry{}, err
	}
	return v.entry(), nil
}

func (s *state) findID(id int, subject string) (*version, error) {
	name := s.unalias(subject)
	if name.local != "" {
		for name := range s.namesakes(name) {
			if v := s.subjects[name].holder(s.byID(name.context, id)); v != nil {
				return v, nil
			}
		}
	}
	if c := s.byID(name.context, id); c != nil && (name.local == "" || name.context == defaultContext) {
		return c.anyHolder(), nil
	}
	return nil, errorf(SchemaNotFound, "Schema %d not found", id)
}

func (c *content) anyHolder() *version {
	for _, v := range c.holders {
		if Live.shows(v) {
			return v
		}
	}
	return c.holders[0]
}

// Holders lists, for each subject that holds the schema that ByID finds, one version.
func (r *Registry) Holders(id int, subject string, show Visibility) ([]SubjectVersion, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	found, err := r.findID(id, subject)
	if err != nil {
		return nil, err
	}
	best := map[string]*version{}
	for _, v := range show.filter(found.holders) {
		if other := best[v.subject.text]; other == nil || v.outranks(other) {
			best[v.subject.text] = v
		}
	}
	var holders []SubjectVersion
	for _, subject := range slices.Sorted(maps.Keys(best)) {
		holders = append(holders, best[subject].place())
	}
	return holders, nil
}

// MaxID returns the highest id ever used in a subject's context.
func (r *Registry) MaxID(subject string) int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.maxID(parseName(subject).context)
}

// ByGUID returns the schema that has a guid, from the first context that holds it.
func (r *Registry) ByGUID(guid string) (Entry, error) {
	entries := r.AllByGUID(guid)
	if len(entries) == 0 {
		return Entry{}, errorf(SchemaNotFound, "Schema %s not found", guid)
	}
	return entries[0], nil
}

// AllByGUID returns the schemas that have a guid, one for each id in each context.
func (r *Registry) AllByGUID(text string) []Entry {
	var guid GUID
	if guid.UnmarshalText([]byte(text)) != nil {
		return nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	var entries []Entry
	for scope := range r.namesakes(parseName("")) {
		for _, c := range slices.SortedFunc(slices.Values(r.byGUID(scope.context, guid)), func(a, b *content) int { return a.id - b.id }) {
			entries = append(entries, c.anyHolder().entry())
		}
	}
	return entries
}

// ContextOf returns a subject's context: "." unless its name is qualified.
func ContextOf(subject string) string { return parseName(subject).context }

// Contexts lists the contexts that start with prefix, the default one first.
func (r *Registry) Contexts(prefix string) []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.DeleteFunc(append([]string{defaultContext}, r.contexts...), func(context string) bool {
		return !strings.HasPrefix(context, contextName(prefix))
	})
}

// Subjects lists the subjects that start with prefix, sorted. The prefix names a context,
// or AllContexts; otherwise it means the default one. A subject is deleted if all its versions are.
func (r *Registry) Subjects(prefix string, show Visibility) []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	var names []string
	start := parseName(prefix)
	for _, sub := range r.sortedSubjects() {
		if sub.name.hasPrefix(start) && (show == All || (sub.version(Latest) != nil) == (show == Live)) {
			names = append(names, sub.text)
		}
	}
	return names
}

// Filter chooses entries.
type Filter struct {
	Prefix     string // as for Subjects
	Show       Visibility
	LatestOnly bool
	Aliases    bool   // fill in Entry.Aliases, and let an alias match Prefix
	RuleType   string // only schemas with a rule of this type
	Offset     int
	Limit      int // 0 means all
}

// Entries lists versions by subject and then by number.
func (r *Registry) Entries(f Filter) []Entry {
	r.mu.RLock()
	defer r.mu.RUnlock()
	start := parseName(f.Prefix)
	aliases := map[subjectName][]string{}
	for name := range r.configs {
		if target := r.unalias(name.String()); f.Aliases && target != name && name.hasPrefix(start) {
			aliases[target] = append(aliases[target], name.String())
		}
	}
	var entries []Entry
	for _, sub := range r.sortedSubjects() {
		if !sub.name.hasPrefix(start) && aliases[sub.name] == nil {
			continue
		}
		newest := sub.newest(f.Show.shows)
		for _, v := range sub.versions {
			if !f.Show.shows(v) || f.LatestOnly && v != newest ||
				f.RuleType != "" && !slices.ContainsFunc(v.RuleSet.all(), func(rule Rule) bool { return rule.Type == f.RuleType }) {
				continue
			}
			if f.Offset--; f.Offset >= 0 {
				continue
			}
			entry := v.entry()
			entry.Aliases = sortedSet(aliases[sub.name])
			if entries = append(entries, entry); len(entries) == f.Limit {
				return entries
			}
		}
	}
	return entries
}
