package jsonschema

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// findings returns each problem as its kind and path, and checks that a FORWARD check
// differs only in its words.
func findings(t *testing.T, writer, reader string, lenient bool) []string {
	t.Helper()
	var both [2][]string
	for i, readerIsOld := range []bool{false, true} {
		for _, p := range mustParse(t, reader).CanRead(mustParse(t, writer), format.CompareOptions{Lenient: lenient, ReaderIsOld: readerIsOld}) {
			if p.Rule == "" || p.Fix == "" {
				t.Errorf("%+v lacks a rule or a fix", p)
			}
			both[i] = append(both[i], p.Kind+" "+p.Path)
		}
	}
	if !slices.Equal(both[0], both[1]) {
		t.Errorf("BACKWARD finds %v, FORWARD %v", both[0], both[1])
	}
	return both[0]
}

func kinds(t *testing.T, writer, reader string, lenient bool) string {
	t.Helper()
	var names []string
	for _, found := range findings(t, "{"+writer+"}", "{"+reader+"}", lenient) {
		names = append(names, strings.Fields(found)[0])
	}
	return strings.Join(names, " ")
}

func TestCompatibility(t *testing.T) {
	const (
		closed = `"additionalProperties":false`
		a      = `"properties":{"a":{"type":"string"}}`
		text   = `{"type":"string"}`
		list   = `"type":"array"`
	)
	// Each change is tried both ways.
	for _, c := range []struct{ old, new, want, reverse string }{
		{`"title":"a","default":1,"format":"uri"`, `"title":"b","description":"c"`, "", ""},
		{`"type":"integer"`, `"type":"number"`, "", "TYPE_NARROWED"},
		{`"type":"string"`, ``, "", "TYPE_CHANGED"},
		{`"properties":{"a":false}`, a, "", "TYPE_CHANGED"},
		{`"type":"string","connect.type":"bytes"`, `"type":"number","connect.type":"bytes"`, "", ""},
		{`"type":"string"`, `"type":"string","maxLength":1,"minLength":1,"pattern":"a"`, "MAX_LENGTH_ADDED MIN_LENGTH_ADDED PATTERN_ADDED", ""},
		{`"exclusiveMaximum":2,"exclusiveMinimum":0`, `"exclusiveMaximum":1.5,"exclusiveMinimum":-1`, "EXCLUSIVE_MAXIMUM_DECREASED", "EXCLUSIVE_MINIMUM_INCREASED"},
		{`"maximum":9007199254740993`, `"maximum":9007199254740992`, "MAXIMUM_DECREASED", ""},
		{`"multipleOf":0.3`, `"multipleOf":0.1`, "", "MULTIPLE_OF_EXPANDED"},
		{`"type":"number"`, `"type":"number","multipleOf":2`, "MULTIPLE_OF_ADDED", ""},
		{`"const":1`, `"enum":[2,1.0]`, "", "ENUM_ARRAY_NARROWED"},
		{`"type":"string"`, `"type":"string","enum":["a"]`, "TYPE_CHANGED", ""},
		{list, list + `,"uniqueItems":true,"minItems":1`, "MIN_ITEMS_ADDED UNIQUE_ITEMS_ADDED", ""},
		{modern + `"contains":{}`, modern + `"contains":{},"minContains":2,"maxContains":3`, "MAX_CONTAINS_ADDED MIN_CONTAINS_INCREASED", ""},
		{`"type":"object"`, a, "OPTIONAL_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL", ""},
		{`"type":"object"`, `"properties":{"a":{"description":"any"}}`, "", ""},
		{closed, a + `,` + closed, "", "PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL"},
		{closed, `"properties":{"a":false},` + closed, "", ""},
		{closed, a + `,"required":["a"]`, "REQUIRED_PROPERTY_ADDED_TO_UNOPEN_CONTENT_MODEL", "PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL ADDITIONAL_PROPERTIES_REMOVED"},
		{a, `"properties":{"a":{"type":"string","default":""}},"required":["a","undeclared"]`, "", ""},
		{`"patternProperties":{"^a":{"type":"integer"}}`, a + `,` + closed, "TYPE_CHANGED PROPERTY_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL ADDITIONAL_PROPERTIES_REMOVED", "TYPE_CHANGED PROPERTY_REMOVED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL"},
		{`"type":"object"`, `"additionalProperties":` + text, "ADDITIONAL_PROPERTIES_NARROWED", ""},
		{modern + a, modern + a + `,"unevaluatedProperties":false`, "UNEVALUATED_PROPERTIES_REMOVED", ""},
		{a, a + `,"unevaluatedProperties":false`, "", ""}, // not a keyword of draft 7
		{`"dependencies":{"a":["b"]}`, `"dependencies":{"a":["c","b"]}`, "DEPENDENCY_ARRAY_EXTENDED", ""},
		{`"dependencies":{"a":["b"]}`, `"dependencies":{"a":["c"]}`, "DEPENDENCY_ARRAY_CHANGED", "DEPENDENCY_ARRAY_CHANGED"},
		{list, `"items":[` + text + `]`, "ITEM_ADDED_TO_OPEN_CONTENT_MODEL", ""},
		{list, `"items":[{}]`, "", ""},
		{`"items":[],"additionalItems":false`, `"items":[` + text + `],"additionalItems":false`, "", "ITEM_REMOVED_FROM_CLOSED_CONTENT_MODEL"},
		{modern + `"prefixItems":[{}]`, modern + `"prefixItems":[{}],"unevaluatedItems":` + text, "UNEVALUATED_ITEMS_NARROWED", ""},
		{`"type":"string"`, `"type":["null","string"]`, "", "TYPE_CHANGED"},
		{`"allOf":[{"minLength":1}]`, `"allOf":[{"minLength":1},{"maxLength":2}]`, "PRODUCT_TYPE_EXTENDED", ""},
		{`"oneOf":[{"type":"null"},` + text + `]`, `"anyOf":[` + text + `,{"type":"null"}]`, "", "COMBINED_TYPE_CHANGED"},
		// The first branch must give up its first partner, which is the second's only one.
		{`"anyOf":[{"type":"integer"},{"type":"number"}]`, `"anyOf":[{"type":"number"},{"type":"integer","title":"n"}]`, "", ""},
		{`"if":{"const":1},"then":{}`, `"if":{"const":2},"then":false`, "", ""},
		{`"properties":{"next":{"$ref":"#"},"n":{"type":"integer"}}`, `"properties":{"next":{"$ref":"#"},"n":{"type":"number"}}`, "", "TYPE_NARROWED"},
	} {
		if got := kinds(t, c.old, c.new, false); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.old, c.new, got, c.want)
		}
		if got := kinds(t, c.new, c.old, false); got != c.reverse {
			t.Errorf("%s to %s: got %q, want %q", c.new, c.old, got, c.reverse)
		}
	}
}

func TestLenient(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"type":"object"`, `"properties":{"a":{"type":"string"}},"additionalProperties":false`, ""},
		{`"type":"object"`, `"properties":{"a":{"type":"string","default":""}},"required":["a"]`, ""},
		{`"type":"object"`, `"properties":{"a":{"type":"string"}},"required":["a"]`, "REQUIRED_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL"},
		{`"properties":{"a":{}},"additionalProperties":false`, `"additionalProperties":false`, ""},
		{`"type":"object"`, `"additionalProperties":{"type":"string"}`, ""},
		{`"properties":{"a":{"type":"string"}}`, `"properties":{"a":{"type":"null"}}`, "TYPE_CHANGED"},
		{`"items":[]`, `"items":[],"additionalItems":false`, "ADDITIONAL_ITEMS_REMOVED"},
	} {
		if got := kinds(t, c.old, c.new, true); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.old, c.new, got, c.want)
		}
	}
}

// B is compatible only while A is assumed to be. A turns out not to be, inside a union
// that has another way out, so B must not be remembered as compatible.
func TestCycleThatFails(t *testing.T) {
	version := func(leaf, wrap string) string {
		return `"properties":{"first":` + fmt.Sprintf(wrap, `{"$ref":"#/definitions/A"}`) + `,"second":{"$ref":"#/definitions/B"}},
			"definitions":{"A":{"properties":{"b":{"$ref":"#/definitions/B"},"leaf":{"type":"` + leaf + `"}}},"B":{"properties":{"a":{"$ref":"#/definitions/A"}}}}`
	}
	if got := kinds(t, version("string", "%s"), version("null", `{"anyOf":[%s,{}]}`), false); got != "TYPE_CHANGED" {
		t.Errorf("got %q", got)
	}
}

func TestWorkIsBounded(t *testing.T) {
	chain := func(length int, leaf string) string {
		var text strings.Builder
		for i := range length {
			fmt.Fprintf(&text, `"%d":{"properties":{"a":{"$ref":"#/definitions/%d"},"b":{"$ref":"#/definitions/%[2]d"}}},`, i, i+1)
		}
		return fmt.Sprintf(`"$ref":"#/definitions/0","definitions":{%s"%d":{"type":%q}}`, &text, length, leaf)
	}
	// There are 2^60 paths to the leaf.
	if got := kinds(t, chain(60, "integer"), chain(60, "number"), false); got != "" {
		t.Errorf("got %q", got)
	}
	if got := len(strings.Fields(kinds(t, chain(60, "number"), chain(60, "integer"), false))); got != maxProblems {
		t.Errorf("got %d problems", got)
	}
	if got := kinds(t, chain(2*maxCompareDepth, "null"), chain(2*maxCompareDepth, "null"), false); got != "SCHEMA_TOO_COMPLEX" {
		t.Errorf("got %q", got)
	}
	_, err := mustParse(t, "{"+chain(60, "null")+"}").Type("")
	wantError(t, err, "spells out to more than")
}

func TestUnionProblemNamesItsCause(t *testing.T) {
	version := func(limit string) *schema {
		return mustParse(t, `{"properties":{"a":{"oneOf":[{"type":"null"},{"type":"string","maxLength":`+limit+`}]}}}`)
	}
	problems := version("5").CanRead(version("9"), format.CompareOptions{})
	if len(problems) != 1 || !strings.Contains(problems[0].Rule, `"maxLength" changed from 9 to 5`) || problems[0].Fix != `keep "maxLength": 9` {
		t.Errorf("got %+v", problems)
	}
}

func TestConfluentCases(t *testing.T) {
	for _, name := range []string{"json-schema", "json-schema-2020", "json-schema-combined", "json-schema-combined-2020"} {
		data, err := os.ReadFile(testenv.Shared(t, "conformance/registry/"+name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		var cases []struct {
			Description string
			Compatible  bool
			Lenient     bool `json:"compatible_lenient"`
			Changes     []string
			Old         json.RawMessage `json:"original_schema"`
			New         json.RawMessage `json:"update_schema"`
		}
		if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
			t.Fatalf("%d cases: %v", len(cases), err)
		}
		for _, c := range cases {
			for lenient, want := range map[bool]bool{false: c.Compatible, true: c.Compatible || c.Lenient} {
				got := findings(t, string(c.Old), string(c.New), lenient)
				unlisted := slices.ContainsFunc(got, func(found string) bool { return !slices.Contains(c.Changes, found) })
				if (len(got) == 0) != want || unlisted {
					t.Errorf("%s, %s, lenient=%v: got %v, want compatible=%v with %v", name, c.Description, lenient, got, want, c.Changes)
				}
			}
		}
	}
}
