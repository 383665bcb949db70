package registry

import (
	"slices"
	"strings"
)

// Mode says which changes a subject or context takes.
type Mode string

// The modes.
const (
	ReadWrite        Mode = "READWRITE"
	ReadOnly         Mode = "READONLY"
	ReadOnlyOverride Mode = "READONLY_OVERRIDE" // an older name for ReadOnly
	Import           Mode = "IMPORT"            // schemas bring their own ids, and are not checked
)

func (s *state) effectiveMode(name subjectName) Mode {
	for _, scope := range name.chain() {
		if mode, set := s.modes[scope]; set {
			return mode
		}
	}
	return ReadWrite
}

func (s *state) checkWritable(name subjectName) error {
	if mode := s.effectiveMode(name); mode == ReadOnly || mode == ReadOnlyOverride {
		return errorf(NotPermitted, "Subject '%s' is in read-only mode. Set the mode to READWRITE first.", name)
	}
	return nil
}

// Mode returns the mode of a subject or context, which are named as for Config.
func (r *Registry) Mode(subject string, inherited bool) (Mode, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	name := parseName(subject)
	if _, set := r.modes[name]; !set && !inherited && name != parseName("") {
		return "", errorf(ModeNotFound, "Subject '%s' does not have subject-level mode configured", name)
	}
	return r.effectiveMode(name), nil
}

// SetMode sets the mode of a subject or context. Unless force is set, entering Import
// needs a scope without live versions, and removes its soft-deleted ones for good.
func (r *Registry) SetMode(subject string, mode Mode, force bool) error {
	name, mode := parseName(subject), Mode(strings.ToUpper(string(mode)))
	if err := name.validate(); err != nil {
		return err
	}
	if !slices.Contains([]Mode{ReadWrite, ReadOnly, ReadOnlyOverride, Import}, mode) {
		return errorf(InvalidMode, "Invalid mode '%s'. Use READWRITE, READONLY or IMPORT.", mode)
	}
	if err := r.checkModesMutable(); err != nil {
		return err
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	var changes []change
	if mode == Import && !force && r.effectiveMode(name) != Import {
		versions := r.coveredBy(name)
		if i := slices.IndexFunc(versions, Live.shows); i >= 0 {
			return errorf(NotPermitted, "Cannot import since found existing subjects, such as '%s'. Delete them, or add force=true.", versions[i].subject.text)
		}
		if err := r.checkUnreferenced(versions, All); err != nil {
			return err
		}
		changes = append(tombstones(versions), subjectChange(clearSubjectKey, name, &changeValue{}))
	}
	return r.commit(append(changes, subjectChange(modeKey, name, &changeValue{Mode: mode}))...)
}

// DeleteMode removes the mode of a subject or context, and returns it. With recursive, the
// subjects of a context lose theirs too.
func (r *Registry) DeleteMode(subject string, recursive bool) (Mode, error) {
	if err := r.checkModesMutable(); err != nil {
		return "", err
	}
	r.writing.Lock()
	defer r.writing.Unlock()
	name := parseName(subject)
	var changes []change
	for scope := range r.modes {
		if scope == name || recursive && name.local == "" && scope.context == name.context {
			changes = append(changes, subjectChange(modeKey, scope, nil))
		}
	}
	previous := r.effectiveMode(name)
	switch {
	case len(changes) > 0:
		slices.SortFunc(changes, func(a, b change) int { return strings.Compare(a.key.Subject, b.key.Subject) })
		return previous, r.commit(changes...)
	case name == parseName(""):
		return previous, nil
	}
	return "", subjectNotFound(name)
}

func (r *Registry) checkModesMutable() error {
	if r.options.FixedModes {
		return errorf(NotPermitted, "Mode changes are not allowed: the registry was started with mode.mutability=false.")
	}
	return nil
}
