package registry

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	defaultContext = "."
	globalContext  = ".__GLOBAL" // holds no schemas; its config and mode reach every context
	anyContext     = "*"

	// AllContexts is the subject prefix that matches every subject of every context.
	AllContexts = ":" + anyContext + ":"
)

// subjectName is a subject within a context. With an empty local name it is the context itself.
type subjectName struct {
	context, local string
}

// parseName splits ":.context:local". A name without that prefix is in the default context.
func parseName(name string) subjectName { return subjectName{context: defaultContext}.sibling(name) }

// sibling parses a name that, unless it is qualified, lies in n's context.
func (n subjectName) sibling(name string) subjectName {
	if !strings.HasPrefix(name, ":.") && !strings.HasPrefix(name, AllContexts) {
		return subjectName{n.context, name}
	}
	context, local, _ := strings.Cut(name[1:], ":")
	return subjectName{context, local}
}

func (n subjectName) String() string {
	if n.context == defaultContext {
		return n.local
	}
	return ":" + n.context + ":" + n.local
}

// Qualify puts a subject into a context, unless it names one itself. The context's
// leading dot is optional.
func Qualify(context, subject string) string {
	name := subjectName{context: contextName(context)}.sibling(subject)
	return ":" + name.context + ":" + name.local
}

// Target returns the version that a reference means in a schema of the subject referrer.
func (ref Reference) Target(referrer string) SubjectVersion {
	return SubjectVersion{parseName(referrer).sibling(ref.Subject).String(), ref.Version}
}

func contextName(context string) string {
	return "." + strings.TrimPrefix(strings.Trim(context, ":"), ".")
}

// hasPrefix reports whether n lies in prefix's context and starts with its local name.
func (n subjectName) hasPrefix(prefix subjectName) bool {
	return (prefix.context == anyContext || prefix.context == n.context) && strings.HasPrefix(n.local, prefix.local)
}

// covers reports whether a config or mode set on n is meant for subject.
func (n subjectName) covers(subject subjectName) bool {
	return n == subject || n.local == "" && (n.context == subject.context || n.context == globalContext)
}

// chain lists where to look for n's config or mode, nearest first.
func (n subjectName) chain() [3]subjectName {
	return [3]subjectName{n, {context: n.context}, {context: globalContext}}
}

// validate refuses a name that can hold no config or mode.
func (n subjectName) validate() error {
	text := n.String()
	switch {
	case len(text) > MaxSubjectBytes:
		return errorf(InvalidSubject, "The subject has %d bytes; the limit is %d.", len(text), MaxSubjectBytes)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return errorf(InvalidSubject, "The subject %q is not valid: use UTF-8 text without control characters.", text)
	case n.local == "__GLOBAL" || n.local == "__EMPTY" || n.context == anyContext:
		return errorf(InvalidSubject, "The subject '%s' is not valid: that name is reserved.", text)
	case n.context == defaultContext && parseName(text) != n:
		return errorf(InvalidSubject, "The subject '%s' is not valid: it names two contexts.", ":.:"+text)
	}
	return nil
}

// validateHolder refuses a name that can hold no schema.
func (n subjectName) validateHolder() error {
	if n.local == "" || n.context == globalContext {
		return errorf(InvalidSubject, "The subject '%s' cannot hold schemas: give a name such as orders-value.", n)
	}
	return n.validate()
}
