package plan

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

func sinkProperties() []string {
	return []string{
		"KAFKA_TOPIC", "PARTITIONS", "REPLICAS", "RETENTION_MS", "FORMAT", "KEY_FORMAT", "VALUE_FORMAT",
		"KEY_DELIMITER", "VALUE_DELIMITER", "WRAP_SINGLE_VALUE", "TIMESTAMP", "TIMESTAMP_FORMAT",
		"KEY_SCHEMA_ID", "VALUE_SCHEMA_ID", "KEY_SCHEMA_FULL_NAME", "VALUE_SCHEMA_FULL_NAME", "VALUE_AVRO_SCHEMA_FULL_NAME",
		"KEY_PROTOBUF_NULLABLE_REPRESENTATION", "VALUE_PROTOBUF_NULLABLE_REPRESENTATION",
	}
}

func sourceProperties() []string {
	return append(sinkProperties(), "WINDOW_TYPE", "WINDOW_SIZE", "SOURCE_CONNECTOR", "SOURCED_BY_CONNECTOR")
}

// properties reads a WITH clause. It keeps the first refusal, and reads zero values after
// it, so that a caller checks err once for a run of reads.
type properties struct {
	given []*syntax.Property
	// subject is where a refusal points if the property at fault is absent.
	subject diag.Span
	err     error
}

func readProperties(given []*syntax.Property, subject diag.Span, known []string) *properties {
	w := &properties{given: given, subject: subject}
	for _, property := range given {
		name := property.Name.Name
		switch {
		case name == "CLEANUP_POLICY":
			w.refuse(name, "CLEANUP_POLICY cannot be set: it follows from whether this is a stream or a table").Hint("remove it")
		case !slices.Contains(known, name) && slices.Contains(sourceProperties(), name):
			w.refuse(name, "%s cannot be set here", name).Hint("remove it; what a query writes follows from the query")
		case name == "KEY":
			w.refuse(name, "there is no property KEY").Hint("mark the column instead, as in (id INT KEY, …) or (id INT PRIMARY KEY, …)")
		case !slices.Contains(known, name):
			w.fail(diag.At(property.Name.Span, "there is no property %s", name).Hint("remove it").Suggest(name, known))
		case w.find(name) != property:
			w.fail(diag.At(property.Span, "%s is set twice", name).Hint("remove one"))
		case property.Value.Kind == syntax.NullLiteral:
			w.refuse(name, "%s cannot be NULL", name).Hint("leave it out to get its default")
		}
	}
	return w
}

func (w *properties) find(name string) *syntax.Property {
	for _, property := range w.given {
		if property.Name.Name == name {
			return property
		}
	}
	return nil
}

func (w *properties) has(name string) bool { return w.find(name) != nil }

// span returns the place of the first of these properties that is given.
func (w *properties) span(names ...string) diag.Span {
	for _, name := range names {
		if property := w.find(name); property != nil {
			return property.Span
		}
	}
	return w.subject
}

func (w *properties) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// refuse fails at a property, and returns the error for a hint to be added.
func (w *properties) refuse(name, format string, args ...any) *diag.Error {
	err := diag.At(w.span(name), format, args...)
	w.fail(err)
	return err
}

// either returns whichever of two exclusive properties is given, or else the first.
func (w *properties) either(name, other string) string {
	if !w.has(other) {
		return name
	}
	if w.has(name) {
		w.refuse(other, "%s and %s cannot both be set", name, other).Hint("remove one")
	}
	return other
}

// text returns a property's value without the space around it, or "" if it is absent.
func (w *properties) text(name string) string {
	property := w.find(name)
	if property == nil {
		return ""
	}
	text := strings.TrimSpace(property.Value.Text)
	if text == "" {
		w.refuse(name, "%s is empty", name).Hint("give it a value")
	}
	return text
}

// integer returns a property's value, which may be quoted, or 0 if it is absent.
func (w *properties) integer(name string, lowest, highest int64) int64 {
	if !w.has(name) {
		return 0
	}
	n, err := strconv.ParseInt(w.text(name), 10, 64)
	if err != nil || n < lowest || n > highest {
		w.refuse(name, "%s cannot be %s", name, w.text(name)).Hint("give a whole number from %d to %d", lowest, highest)
	}
	return n
}

func (w *properties) count(name string) int { return int(w.integer(name, 1, math.MaxInt32)) }

// choice returns a property's value in upper case, or "" if it is absent.
func (w *properties) choice(name string, choices ...string) string {
	value := strings.ToUpper(w.text(name))
	if w.has(name) && !slices.Contains(choices, value) {
		w.refuse(name, "%s cannot be %s", name, w.text(name)).Hint("use %s", listed(choices, "or"))
	}
	return value
}
