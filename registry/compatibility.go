package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// Level is a compatibility level.
type Level string

// Backward means that the new schema reads old data, so consumers upgrade first. Forward
// means that the old schema reads new data, so producers do. Full means both. Each looks
// at the latest version; its transitive form looks at all.
const (
	None               Level = "NONE"
	Backward           Level = "BACKWARD"
	BackwardTransitive Level = "BACKWARD_TRANSITIVE"
	Forward            Level = "FORWARD"
	ForwardTransitive  Level = "FORWARD_TRANSITIVE"
	Full               Level = "FULL"
	FullTransitive     Level = "FULL_TRANSITIVE"
)

// parseLevel reads a level's name, in any letter case.
func parseLevel(name string) (Level, error) {
	switch level := Level(strings.ToUpper(name)); level {
	case None, Backward, BackwardTransitive, Forward, ForwardTransitive, Full, FullTransitive:
		return level, nil
	}
	return "", errorf(InvalidLevel, "Invalid compatibility level '%s'. Use NONE, BACKWARD, FORWARD, FULL, BACKWARD_TRANSITIVE, FORWARD_TRANSITIVE or FULL_TRANSITIVE.", name)
}

// split returns the level's direction, as Backward, Forward, Full or None.
func (l Level) split() (direction Level, transitive bool) {
	name, transitive := strings.CutSuffix(string(l), "_TRANSITIVE")
	return Level(name), transitive
}

// Check tests a schema against one version of a subject, or, with number 0, against
// those that a registration would. Any schema fits the latest version of an unknown subject.
func (r *Registry) Check(subject string, number int, req Request) (Verdict, error) {
	r.writing.Lock() // a long check under mu would hold up readers behind the next writer
	defer r.writing.Unlock()
	name := r.unalias(subject)
	versions := r.subjects[name].all()
	if number != 0 {
		versions = nil
		if v := r.subjects[name].version(number); v != nil && !v.deleted {
			versions = []*version{v}
		} else if number != Latest {
			return Verdict{}, versionNotFound(number)
		}
	}
	d, err := r.newDraft(name, req, Live)
	if err != nil {
		return Verdict{}, err
	}
	d.inherit()
	if err := r.validate(d); err != nil {
		return Verdict{}, err
	}
	return r.judge(d, versions)
}

// judge compares a parsed draft with live versions, newest first, up to the first misfit.
func (r *Registry) judge(d *draft, versions []*version) (Verdict, error) {
	verdict := Verdict{Level: d.config.Level}
	if isTrue(d.config.ValidateFields) {
		verdict.Problems = d.reservedProblems()
	}
	direction, transitive := verdict.Level.split()
	if direction == None {
		return verdict, nil
	}
	group := d.config.Group
	for _, old := range slices.Backward(versions) {
		if old.deleted || group != "" && old.Metadata.property(group) != d.Metadata.property(group) {
			continue
		}
		problems, upgrade, err := r.compare(d, old, direction)
		if err != nil {
			return verdict, err
		}
		if len(problems) > 0 {
			verdict.Problems = append(verdict.Problems, problems...)
			verdict.OldVersion, verdict.OldSchema, verdict.Upgrade = old.number, old.Text, upgrade
		}
		if len(problems) > 0 || !transitive {
			break
		}
	}
	return verdict, nil
}

// The advice on the order of upgrading, by the directions in which reading fails.
const (
	producersFirst = "Consumers on the new schema cannot read old data, so they cannot upgrade first. " +
		"Old consumers can read new data: to keep the change, set the level to FORWARD, upgrade producers first, and upgrade consumers once they are past the old data."
	consumersFirst = "Consumers on the old schema cannot read new data, so producers cannot upgrade first. " +
		"New consumers can read old data: to keep the change, set the level to BACKWARD and upgrade consumers first."
	neitherFirst = "Neither schema reads all data of the other, so neither consumers nor producers can upgrade first. " +
		"Apply the fixes, or move to a new topic and subject."
)

func (r *Registry) compare(d *draft, old *version, direction Level) (problems []Problem, upgrade string, err error) {
	if old.Type != d.Type {
		return []Problem{{
			Kind: "SCHEMA_TYPE_CHANGED",
			Rule: fmt.Sprintf("Incompatible because of different schema type: the old schema is %s and the new one is %s.", old.Type, d.Type),
			Fix:  fmt.Sprintf("Send schemaType %s, or use another subject.", old.Type),
		}}, neitherFirst, nil
	}
	stored, err := r.parseStored(old.content)
	if err != nil {
		return nil, "", err
	}
	check := func(direction Level) []Problem {
		reader, writer := d.parsed, stored
		if direction == Forward {
			reader, writer = writer, reader
		}
		var found []Problem
		for _, p := range reader.CanRead(writer, format.CompareOptions{Lenient: d.config.Policy == Lenient, ReaderIsOld: direction == Forward}) {
			found = append(found, Problem{Kind: p.Kind, Path: p.Path, Rule: p.Rule, Fix: p.Fix, Example: p.Example, Direction: direction})
		}
		return found
	}
	var backward, forward []Problem
	if direction != Forward {
		backward = check(Backward)
	}
	if direction != Backward {
		forward = check(Forward)
	}
	problems = slices.Concat(backward, forward)
	// The direction that the level leaves out only decides the advice.
	switch {
	case len(problems) == 0:
		return nil, "", nil
	case direction == Backward:
		forward = check(Forward)
	case direction == Forward:
		backward = check(Backward)
	}
	switch {
	case len(forward) == 0:
		return problems, producersFirst, nil
	case len(backward) == 0:
		return problems, consumersFirst, nil
	}
	return problems, neitherFirst, nil
}

func (d *draft) reservedProblems() []Problem {
	var problems []Problem
	reserved := d.Metadata.reserved()
	for _, field := range d.parsed.FieldNames() {
		if slices.Contains(reserved, field) {
			problems = append(problems, Problem{Kind: "FIELD_CONFLICTS_WITH_RESERVED_FIELD", Path: field,
				Rule: fmt.Sprintf("The new schema has a field that conflicts with the reserved field %s.", field), Fix: "Give the field another name."})
		}
	}
	if latest := d.subject.version(Latest); latest != nil {
		for _, field := range latest.Metadata.reserved() {
			if !slices.Contains(reserved, field) {
				problems = append(problems, Problem{Kind: "RESERVED_FIELD_REMOVED", Path: field,
					Rule: fmt.Sprintf("The new schema has reserved field %s removed from its metadata.", field), Fix: "Keep the name in " + reservedProperty + "."})
			}
		}
	}
	return problems
}
