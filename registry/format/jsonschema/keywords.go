package jsonschema

import (
	"slices"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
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
	if b.has("$ref") && b.scope.draft < draft2019 && b.get("$ref").Is(jx.String) {
		return
	}
	for _, m := range b.source.Members {
		if !b.has(m.Key) {
			continue
		}
		if want := wantedForm(m.Key, m.Value, b.scope.draft); want != "" {
			b.fail(b.at.in(m.Key), "found %s where %s is needed", m.String(), want)
		}
	}
	if text := b.get("pattern").Str(); text != "" {
		if _, err := compilePattern(text); err != nil {
			b.fail(b.at.in("pattern"), "%v", err)
		}
	}
}

// wantedForm says what a keyword's value must be, if v is not that.
func wantedForm(keyword string, v *jsontree.Value, draft int) string {
	unless := func(ok bool, want string) string {
		if ok {
			return ""
		}
		return want
	}
	switch keyword {
	case "$ref", "pattern", "format", "title", "description":
		return unless(v.Is(jx.String), "a string")
	case "uniqueItems":
		return unless(v.Is(jx.Bool), "true or false")
	case "enum", "allOf", "anyOf", "oneOf", "prefixItems":
		return unless(v.Is(jx.Array), "an array")
	case "properties", "patternProperties", "dependencies", "dependentRequired", "dependentSchemas":
		return unless(v.Is(jx.Object), "an object")
	case "required":
		return unless(v.Is(jx.Array) && !slices.ContainsFunc(v.Items, func(name *jsontree.Value) bool { return !name.Is(jx.String) }),
			"an array of property names, beside \"properties\",")
	case "exclusiveMinimum", "exclusiveMaximum":
		if draft == draft4 {
			return unless(v.Is(jx.Bool), "true or false")
		}
		return unless(numberOf(v) != nil, "a number")
	case "minimum", "maximum":
		return unless(numberOf(v) != nil, "a number")
	case "multipleOf":
		return unless(numberOf(v) != nil && numberOf(v).Sign() > 0, "a number above 0")
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains":
		return unless(isWhole(v), "a whole number")
	}
	return ""
}
