package jsonschema

import (
	"slices"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// firstDraft returns the draft that brought a keyword in.
func firstDraft(keyword string) int {
	switch keyword {
	case "const", "contains", "propertyNames":
		return 6
	case "if", "then", "else":
		return draft7
	case "unevaluatedProperties", "unevaluatedItems", "dependentRequired", "dependentSchemas", "minContains", "maxContains", "$recursiveRef":
		return draft2019
	case "prefixItems", "$dynamicRef":
		return draft2020
	}
	return draft4
}

// keywordsOf lists the keywords that apply to values of one type only.
func keywordsOf(typeName string) []string {
	switch typeName {
	case "array":
		return []string{"items", "prefixItems", "additionalItems", "unevaluatedItems", "minItems", "maxItems", "uniqueItems", "contains"}
	case "object":
		return []string{
			"properties", "required", "minProperties", "maxProperties", "patternProperties", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "dependencies", "dependentRequired", "dependentSchemas",
		}
	case "number":
		return []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
	}
	return []string{"minLength", "maxLength", "pattern"}
}

func (b builder) checkKeywords() {
	if b.has("$ref") && b.scope.draft < draft2019 && b.get("$ref").is(jx.String) {
		return
	}
	for _, m := range b.source.members {
		if !b.has(m.key) {
			continue
		}
		if want := wantedForm(m.key, m.value, b.scope.draft); want != "" {
			b.fail(b.at.in(m.key), "found %s where %s is needed", m.excerpt(), want)
		}
	}
	if text := b.get("pattern").str(); text != "" {
		if _, err := compilePattern(text); err != nil {
			b.fail(b.at.in("pattern"), "%v", err)
		}
	}
}

// wantedForm says what a keyword's value must be, if v is not that.
func wantedForm(keyword string, v *value, draft int) string {
	unless := func(ok bool, want string) string {
		if ok {
			return ""
		}
		return want
	}
	switch keyword {
	case "$ref", "pattern", "format", "title", "description":
		return unless(v.is(jx.String), "a string")
	case "uniqueItems":
		return unless(v.is(jx.Bool), "true or false")
	case "enum", "allOf", "anyOf", "oneOf", "prefixItems":
		return unless(v.is(jx.Array), "an array")
	case "properties", "patternProperties", "dependencies", "dependentRequired", "dependentSchemas":
		return unless(v.is(jx.Object), "an object")
	case "required":
		return unless(v.is(jx.Array) && !slices.ContainsFunc(v.items, func(name *value) bool { return !name.is(jx.String) }),
			"an array of property names, beside \"properties\",")
	case "exclusiveMinimum", "exclusiveMaximum":
		if draft == draft4 {
			return unless(v.is(jx.Bool), "true or false")
		}
		return unless(v.number() != nil, "a number")
	case "minimum", "maximum":
		return unless(v.number() != nil, "a number")
	case "multipleOf":
		return unless(v.number() != nil && v.number().Sign() > 0, "a number above 0")
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		return unless(v.isWhole(), "a whole number")
	}
	return ""
}

// number returns a number exactly, and nil for any other value.
func (v *value) number() *apd.Decimal {
	if !v.is(jx.Number) {
		return nil
	}
	d, _ := format.ParseDecimal([]byte(v.text))
	return d
}

func (v *value) isWhole() bool {
	d := v.number()
	if d == nil {
		return false
	}
	d.Reduce(d)
	return d.Exponent >= 0
}
