package registry

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// state is the log, folded. Only apply changes it.
type state struct {
	seed      maphash.Seed
	applied   int64 // the number of records so far
	subjects  map[subjectName]*subject
	spaces    map[string]*idSpace // by context
	contexts  []string            // the listed ones, sorted, without the default
	configs   map[subjectName]*Config
	modes     map[subjectName]Mode
	referrers map[versionName][]*version

	sorted atomic.Pointer[[]*subject] // by name; nil until a listing needs it
}

// idSpace holds the ids of one context. It outlives the context, so that maxID never falls.
type idSpace struct {
	maxID  int
	byID   map[int]*content
	byGUID map[GUID][]*content // an import can give one schema several ids
}

// content is what an id stands for. It lives while a version holds it.
type content struct {
	Schema
	id      int
	guid    GUID
	context string
	holders []*version
	parsed  atomic.Pointer[format.Schema] // set and cleared by parsedCache

	quoted string // Text as a JSON string

	// Most have one holder. Here it costs a fetch no further cache miss, and the collector no further object.
	first version
	only  [1]*version
}

type subject struct {
	name     subjectName
	text     string     // name.String()
	versions []*version // ascending, soft-deleted ones too; never empty
}

type version struct {
	*content
	subject     *subject
	subjectText string // subject.text, without the cache miss
	number      int
	deleted     bool
	timestamp   int64

	// Hashes, by which a search passes over a version at a glance. Readers fill in the last two.
	textHash     uint64
	spellingHash atomic.Uint64 // of the last text that a client sent and that prints as Text
	identityHash atomic.Uint64 // of the parsed schema's Identity; 0 until known
}

type versionName struct {
	subject subjectName
	number  int
}

func newState() state {
	return state{
		seed:      maphash.MakeSeed(),
		subjects:  map[subjectName]*subject{},
		spaces:    map[string]*idSpace{},
		configs:   map[subjectName]*Config{},
		modes:     map[subjectName]Mode{},
		referrers: map[versionName][]*version{},
	}
}

func (s *state) hash(text string) uint64 { return maphash.String(s.seed, text) }

// apply folds one record into the state. Unknown key types have no effect.
func (s *state) apply(c change, timestamp int64) {
	s.applied++
	name, value := parseName(c.key.Subject), c.value
	switch kind := c.key.Type; {
	case kind == schemaKey && value == nil:
		s.drop(s.subjects[name].version(c.key.Version))
	case kind == schemaKey:
		s.put(name, c.key.Version, value, timestamp)
	case kind == configKey && value == nil:
		delete(s.configs, name)
	case kind == configKey:
		s.configs[name] = cmp.Or(value.Config, &Config{})
	case kind == modeKey && value == nil:
		delete(s.modes, name)
	case kind == modeKey:
		s.modes[name] = value.Mode
	case kind == deleteSubjectKey && value != nil:
		for _, v := range s.subjects[name].all() {
			v.deleted = v.deleted || v.number <= value.Version
		}
	case kind == clearSubjectKey && value != nil:
		for _, v := range s.coveredBy(name) {
			if v.deleted {
				s.drop(v)
			}
		}
	case kind == contextKey:
		i, listed := slices.BinarySearch(s.contexts, c.key.Context)
		if listed && value == nil {
			s.contexts = slices.Delete(s.contexts, i, i+1)
		} else if !listed && value != nil {
			s.contexts = slices.Insert(s.contexts, i, c.key.Context)
		}
	}
}

func (s *state) put(name subjectName, number int, value *changeValue, timestamp int64) {
	held := s.byID(name.context, *value.ID)
	if held != nil && held.Text != value.Text {
		return // an id never changes its meaning
	}
	v := s.subjects[name].version(number)
	if v == nil || v.content != held {
		s.drop(v)
		if held == nil {
			held = s.addContent(name.context, *value.ID, value.Schema)
		}
		v = s.addVersion(name, number, held)
	}
	v.deleted, v.timestamp = value.Deleted != nil && *value.Deleted, timestamp
}

func (s *state) space(context string) *idSpace {
	if s.spaces[context] == nil {
		s.spaces[context] = &idSpace{byID: map[int]*content{}, byGUID: map[GUID][]*content{}}
	}
	return s.spaces[context]
}

func (s *state) addContent(context string, id int, schema Schema) *content {
	space := s.space(context)
	c := &content{Schema: schema, id: id, guid: schema.Digest(), context: context}
	space.maxID = max(space.maxID, id)
	space.byID[id] = c
	space.byGUID[c.guid] = append(space.byGUID[c.guid], c)
	return c
}

func (s *state) addVersion(name subjectName, number int, c *content) *version {
	sub := s.subjects[name]
	if sub == nil {
		sub = &subject{name: name, text: name.String()}
		s.subjects[name] = sub
		s.sorted.Store(nil)
	}
	v := &c.first
	if v.content == nil {
		// A fetch reads both, and in a large registry each allocation is a wait for main memory.
		both := sub.text + quoted(c.Text)
		v.subjectText, c.quoted, c.holders = both[:len(sub.text)], both[len(sub.text):], c.only[:0]
	} else {
		v = &version{subjectText: sub.text}
	}
	v.content, v.subject, v.number, v.textHash = c, sub, number, s.hash(c.Text)
	i, _ := sub.search(number)
	sub.versions = slices.Insert(sub.versions, i, v)
	c.holders = append(c.holders, v)
	for _, ref := range c.References {
		target := versionName{name.sibling(ref.Subject), ref.Version}
		s.referrers[target] = append(s.referrers[target], v)
	}
	return v
}

// drop forgets a version, if there is one, and all that only it kept alive.
func (s *state) drop(v *version) {
	if v == nil {
		return
	}
	sub := v.subject
	i, _ := sub.search(v.number)
	if sub.versions = slices.Delete(sub.versions, i, i+1); len(sub.versions) == 0 {
		delete(s.subjects, sub.name)
		s.sorted.Store(nil)
	}
	for _, ref := range v.References {
		removeFrom(s.referrers, versionName{sub.name.sibling(ref.Subject), ref.Version}, v)
	}
	if v.holders = without(v.holders, v); len(v.holders) == 0 {
		space := s.spaces[v.context]
		delete(space.byID, v.id)
		removeFrom(space.byGUID, v.guid, v.content)
	}
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}

func removeFrom[K, T comparable](lists map[K][]T, key K, item T) {
	if lists[key] = without(lists[key], item); len(lists[key]) == 0 {
		delete(lists, key)
	}
}

func (s *state) byID(context string, id int) *content {
	if space := s.spaces[context]; space != nil {
		return space.byID[id]
	}
	return nil
}

func (s *state) byGUID(context string, guid GUID) []*content {
	if space := s.spaces[context]; space != nil {
		return space.byGUID[guid]
	}
	return nil
}

func (s *state) maxID(context string) int {
	if space := s.spaces[context]; space != nil {
		return space.maxID
	}
	return 0
}

// sortedSubjects returns a list that callers share.
func (s *state) sortedSubjects() []*subject {
	if sorted := s.sorted.Load(); sorted != nil {
		return *sorted
	}
	sorted := slices.SortedFunc(maps.Values(s.subjects), func(a, b *subject) int { return strings.Compare(a.text, b.text) })
	s.sorted.Store(&sorted)
	return sorted
}

// coveredBy returns a new list of the versions in a subject or a context.
func (s *state) coveredBy(scope subjectName) []*version {
	if scope.local != "" {
		return slices.Clone(s.subjects[scope].all())
	}
	var versions []*version
	for _, sub := range s.sortedSubjects() {
		if scope.covers(sub.name) {
			versions = append(versions, sub.versions...)
		}
	}
	return versions
}

// The methods of subject take nil as a subject with no versions.

func (s *subject) all() []*version {
	if s == nil {
		return nil
	}
	return s.versions
}

func (s *subject) search(number int) (int, bool) {
	return slices.BinarySearchFunc(s.all(), number, func(v *version, n int) int { return cmp.Compare(v.number, n) })
}

// version returns the version with that number, even if it is soft-deleted, or the latest, or nil.
func (s *subject) version(number int) *version {
	if number == Latest {
		return s.newest(Live.shows)
	}
	if i, found := s.search(number); found {
		return s.versions[i]
	}
	return nil
}

func (s *subject) newest(match func(*version) bool) *version {
	for _, v := range slices.Backward(s.all()) {
		if match(v) {
			return v
		}
	}
	return nil
}

func (s *subject) nextNumber() int {
	if s == nil {
		return 1
	}
	return s.versions[len(s.versions)-1].number + 1
}

// holder returns the newest version of s that holds c, a live one if there is any.
func (s *subject) holder(c *content) *version {
	if s == nil || c == nil {
		return nil
	}
	candidates := s.versions
	if len(c.holders) < len(candidates) {
		candidates = c.holders
	}
	var best *version
	for _, v := range candidates {
		if v.subject == s && v.content == c && (best == nil || v.outranks(best)) {
			best = v
		}
	}
	return best
}

func (v *version) outranks(other *version) bool {
	if v.deleted != other.deleted {
		return other.deleted
	}
	return v.number > other.number
}

func (v *version) place() SubjectVersion { return SubjectVersion{v.subjectText, v.number} }

func (v *version) entry() Entry {
	return Entry{Subject: v.subjectText, Version: v.number, ID: v.id, GUID: v.guid, Schema: v.Schema,
		Timestamp: v.timestamp, Deleted: v.deleted, content: v.content}
}
