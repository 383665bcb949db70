package registry

import "slices"

// DeleteVersion soft-deletes a version, or with permanent removes a soft-deleted one for
// good. It returns the version's number.
func (r *Registry) DeleteVersion(subject string, number int, permanent bool) (int, error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	name := r.unalias(subject)
	sub := r.subjects[name]
	v := sub.version(number)
	switch {
	case sub == nil || v == nil && number == Latest:
		return 0, subjectNotFound(name)
	case v == nil:
		return 0, versionNotFound(number)
	case v.deleted && !permanent:
		return 0, errorf(VersionSoftDeleted, "Subject '%s' Version %d was soft deleted. Set permanent=true to delete permanently.", name, v.number)
	case !v.deleted && permanent:
		return 0, errorf(VersionNotSoftDeleted, "Subject '%s' Version %d was not deleted first before being permanently deleted. Delete it without permanent=true, then again with it.", name, v.number)
	}
	return v.number, r.delete(sub, []*version{v}, permanent, putVersion(name, v.number, v.id, v.Schema, true))
}

// DeleteSubject soft-deletes the live versions of a subject, or with permanent removes a
// soft-deleted subject for good. It returns the versions' numbers.
func (r *Registry) DeleteSubject(subject string, permanent bool) ([]int, error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	name := r.unalias(subject)
	sub := r.subjects[name]
	versions := Live.filter(sub.all())
	switch {
	case sub == nil:
		return nil, subjectNotFound(name)
	case len(versions) == 0 && !permanent:
		return nil, errorf(SubjectSoftDeleted, "Subject '%s' was soft deleted. Set permanent=true to delete permanently.", name)
	case len(versions) > 0 && permanent:
		return nil, errorf(SubjectNotSoftDeleted, "Subject '%s' was not deleted first before being permanently deleted. Delete it without permanent=true, then again with it.", name)
	case permanent:
		versions = slices.Clone(sub.versions)
	}
	deleted := numbers(versions)
	soft := subjectChange(deleteSubjectKey, name, &changeValue{Version: slices.Max(deleted)})
	if err := r.delete(sub, versions, permanent, soft); err != nil {
		return nil, err
	}
	return deleted, nil
}

// delete removes versions of sub for good, or else commits soft, which hides them.
func (r *Registry) delete(sub *subject, versions []*version, permanent bool, soft change) error {
	if err := r.checkWritable(sub.name); err != nil {
		return err
	}
	changes, blocking := []change{soft}, Live
	if permanent {
		changes, blocking = tombstones(versions), All
	}
	if err := r.checkUnreferenced(versions, blocking); err != nil {
		return err
	}
	if permanent && len(versions) == len(sub.versions) {
		changes = append(changes, subjectChange(modeKey, sub.name, nil), subjectChange(configKey, sub.name, nil))
	}
	return r.commit(changes...)
}

// checkUnreferenced refuses if a version that blocking shows, outside leaving, refers to one in it.
func (s *state) checkUnreferenced(leaving []*version, blocking Visibility) error {
	leaves := make(map[*version]bool, len(leaving))
	for _, v := range leaving {
		leaves[v] = true
	}
	for _, v := range leaving {
		for _, referrer := range s.referrers[versionName{v.subject.name, v.number}] {
			if !leaves[referrer] && blocking.shows(referrer) {
				return errorf(StillReferenced, "One or more references exist to %s, such as from %s. Delete that first, in the same way.", v.place(), referrer.place())
			}
		}
	}
	return nil
}

func tombstones(versions []*version) []change {
	var changes []change
	for _, v := range slices.Backward(versions) {
		changes = append(changes, dropVersion(v.subject.name, v.number))
	}
	return changes
}

// DeleteContext removes a context that holds no version. Its ids are not used again.
func (r *Registry) DeleteContext(context string) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	scope := subjectName{context: contextName(context)}
	if space := r.spaces[scope.context]; space != nil && len(space.byID) > 0 {
		return errorf(ContextNotEmpty, "The context '%s' is not empty. Delete its subjects permanently first, such as '%s'.", scope.context, r.coveredBy(scope)[0].subject.text)
	}
	if !slices.Contains(r.contexts, scope.context) {
		return nil
	}
	return r.commit(contextChange(scope.context, false))
}
