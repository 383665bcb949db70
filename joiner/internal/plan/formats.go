package plan

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// part returns the prefix of the properties that describe a spec.
func part(spec serde.Spec) string {
	if spec.Key {
		return "KEY"
	}
	return "VALUE"
}

// setFormats sets a source's key and value formats from WITH. Where that is silent,
// they and their options are those of the inherited specs.
func setFormats(source *catalog.Source, w *properties, key, value serde.Spec) {
	key.Key = true
	source.Key, source.Value = readSpec(w, source.Topic.Name, key), readSpec(w, source.Topic.Name, value)
	source.SetColumns(source.Columns)
	if source.Key.Format == serde.Avro && source.Key.FullName == "" && source.Key.SchemaID == 0 {
		source.Key.FullName = serde.AvroKeyName(source.Name)
	}
	source.Value.Wrapped = source.Value.Format.CanWrap()
	if wrap := w.choice("WRAP_SINGLE_VALUE", "TRUE", "FALSE"); wrap != "" {
		source.Value.Wrapped, source.WrapStated = wrap == "TRUE", true
	}
}

// defaultSpec returns the format that a setting names, if any.
func (p *Planner) defaultSpec(setting string, otherwise serde.Format) serde.Spec {
	return serde.Spec{Format: cmp.Or(serde.Format(strings.ToUpper(p.Settings[setting])), otherwise)}
}

func readSpec(w *properties, topic string, inherited serde.Spec) serde.Spec {
	side := part(inherited)
	spec := serde.Spec{Topic: topic, Key: inherited.Key}
	property := w.either(side+"_FORMAT", "FORMAT")
	name := cmp.Or(w.text(property), string(inherited.Format))
	if name == "" {
		w.refuse(property, "VALUE_FORMAT is missing").Hint("add VALUE_FORMAT='JSON' or another format to WITH, or set '%s'", defaultValueFormat)
		return spec
	}
	var err error
	if spec.Format, err = serde.ParseFormat(name); err != nil {
		w.refuse(property, "%w", err)
		return spec
	}
	if spec.Format == inherited.Format {
		spec.Delimiter, spec.Nullable = inherited.Delimiter, inherited.Nullable
	}

	// allowed reports whether an option is given, and refuses it for a format that lacks it.
	allowed := func(option string, fits bool, formats string) bool {
		if w.has(option) && !fits {
			w.refuse(option, "%s does not apply to the %s format", option, spec.Format).Hint("remove it, or set %s_FORMAT to %s", side, formats)
		}
		return w.has(option)
	}
	protobuf := spec.Format == serde.Protobuf || spec.Format == serde.ProtobufNoSR
	if option := side + "_DELIMITER"; allowed(option, spec.Format == serde.Delimited, "DELIMITED") {
		if spec.Delimiter, err = serde.ParseDelimiter(w.find(option).Value.Text); err != nil {
			w.refuse(option, "%w", err)
		}
		if spec.Delimiter == ',' {
			spec.Delimiter = 0 // one spelling, so that equal formats compare equal
		}
	}
	if option := side + "_SCHEMA_ID"; allowed(option, spec.Format.UsesRegistry(), "AVRO, PROTOBUF or JSON_SR") {
		spec.SchemaID = w.count(option)
	}
	if option := w.either(side+"_SCHEMA_FULL_NAME", side+"_AVRO_SCHEMA_FULL_NAME"); allowed(option, spec.Format.UsesRegistry() || protobuf, "AVRO or PROTOBUF") {
		spec.FullName = w.text(option)
	} else if protobuf && spec.Format == inherited.Format && spec.SchemaID == 0 {
		spec.FullName = inherited.FullName // ksqlDB passes on a message's name, but not an Avro record's
	}
	if option := side + "_PROTOBUF_NULLABLE_REPRESENTATION"; allowed(option, protobuf, "PROTOBUF") {
		spec.Nullable = w.choice(option, "OPTIONAL", "WRAPPER")
	}
	return spec
}

// infer returns the columns of a key or value that the statement leaves to the registry.
func (p *Planner) infer(ctx context.Context, spec serde.Spec, w *properties) ([]row.Field, error) {
	idProperty := part(spec) + "_SCHEMA_ID"
	if len(spec.Columns) > 0 && spec.SchemaID != 0 {
		return nil, diag.At(w.span(idProperty), "%s supplies the %s columns, so they cannot be listed too", idProperty, strings.ToLower(part(spec))).
			Hint("remove either the property or those columns")
	}
	if len(spec.Columns) > 0 || !spec.Format.UsesRegistry() {
		return nil, nil
	}
	infer := p.Infer
	if infer == nil {
		infer = p.Codecs.Infer
	}
	fields, err := infer(ctx, spec)
	if err != nil {
		return nil, serdeError(err, w.span(idProperty, part(spec)+"_FORMAT", "FORMAT"))
	}
	return fields, nil
}

func serdeError(err error, at diag.Span) error {
	refusal := diag.From(err, at)
	switch {
	case errors.Is(err, serde.ErrUnavailable):
		return refusal.WithClass(diag.Internal)
	case errors.Is(err, serde.ErrNoLanguage):
		return refusal.WithClass(diag.Unsupported)
	}
	return refusal
}

// settleFormats decides the wrapping of a source whose columns are known, and checks that its formats can hold them.
func (p *Planner) settleFormats(source *catalog.Source, w *properties) error {
	value := &source.Value
	single := len(value.Columns) == 1
	if source.WrapStated {
		at := w.span("WRAP_SINGLE_VALUE")
		if value.Wrapped && !value.Format.CanWrap() || !value.Wrapped && !value.Format.CanUnwrap() {
			return diag.At(at, "the %s format cannot have WRAP_SINGLE_VALUE=%t", value.Format, value.Wrapped).Hint("remove the property, or use JSON or AVRO")
		}
		if !single {
			return diag.At(at, "WRAP_SINGLE_VALUE is for a value of one column, but this one has %d", len(value.Columns)).Hint("remove the property")
		}
	} else if _, set := p.Settings[wrapSingleValues]; set && single && value.Format.CanWrap() && value.Format.CanUnwrap() {
		value.Wrapped, source.WrapStated = p.enabled(wrapSingleValues, true), true
	}
	return p.checkFormats(source, w)
}

func (p *Planner) checkFormats(source *catalog.Source, w *properties) error {
	for _, spec := range []serde.Spec{source.Key, source.Value} {
		if err := p.Codecs.Check(spec); err != nil {
			return serdeError(err, w.span(part(spec)+"_FORMAT", "FORMAT"))
		}
	}
	return nil
}
