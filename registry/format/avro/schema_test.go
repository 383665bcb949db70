package avro

import (
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

func TestRefusalsSayWhereAndWhatToDo(t *testing.T) {
	for text, want := range map[string]string{
		oneField(`"String"`):                     `write "string"`,
		oneField(`"array","items":"int"`):        `an object of its own`,
		oneField(`"Address"`):                    `type Address is not defined`,
		oneField(`[null,"int"]`):                 `f: null is not a type: write "null"`,
		oneField(`"string","default":null`):      `default null of field f is not a valid string: for a field that may be null`,
		oneField(`"double","default":"inf"`):     `f: the default "inf" is not a number`,
		oneField(oneField(`"int"`)):              `f: type R is defined twice`,
		"{\n  \"type\": \"int\",\n}":             `line 3, column 1`,
		strings.Repeat("[", jsontree.MaxDepth+1): `more than 1000 levels`,
		`{"type":"enum","name":"E"}`:             `enum E: "symbols" must be an array`,
		`{"type":"fixed","name":"a-b.X"}`:        `namespace "a-b"`,
	} {
		_, err := parseNew(text)
		check(t, shorten(text), "", err, "error: "+want)
	}
}

func TestStoredSchemasAreNotValidatedAgain(t *testing.T) {
	const text = `{"type":"record","name":"R","namespace":"a-b","fields":[{"name":"f","type":"int","default":null}]}`
	s, err := Language{}.Parse(format.Source{Text: text}, format.ParseOptions{})
	if err != nil || s.Text() != text {
		t.Fatalf("got %v, error %v", s, err)
	}
}

func TestFilesAsSavedGiveTheSameSchema(t *testing.T) {
	got := mustParse(t, "\uFEFF// orders\r\n{\"type\": \"int\", /* a \"note\" */ \"url\": \"http://a/*b*/\"}\r\n").Text()
	check(t, "text", got, nil, `{"type":"int","url":"http://a/*b*/"}`)
}

func TestReferences(t *testing.T) {
	const address = `{"type":"record","name":"Address","namespace":"geo","fields":[{"name":"colour","type":` + colourEnum + `}]}`
	text := oneField(`["geo.Address","geo.Colour"]`)
	s := must(parseSource(format.Source{Text: text, References: []format.Reference{{Name: "geo.Address", Text: address}}}, format.ParseOptions{Validate: true}))
	check(t, "stored", s.Text(), nil, text)
	inlined := oneField(`[` + address + `,"geo.Colour"]`)
	got, err := s.Render("resolved")
	check(t, "resolved", got, err, inlined)
	if s.Identity() != mustParse(t, inlined).Identity() {
		t.Error("a schema differs from its inlined form")
	}
}

func TestNormalizeAndIdentity(t *testing.T) {
	const text = `{"type":"fixed","name":"X","size":4,"a":{"z":1,"b":2},"scale":1,"logicalType":"decimal","precision":3,"aliases":["Z","Y"]}`
	const want = `{"type":"fixed","name":"X","size":4,"logicalType":"decimal","precision":3,"scale":1,"a":{"b":2,"z":1},"aliases":["Y","Z"]}`
	check(t, "normalized", must(parseSource(format.Source{Text: text}, format.ParseOptions{Normalize: true})).Text(), nil, want)
	identity := mustParse(t, text).Identity()
	if mustParse(t, want).Identity() != identity {
		t.Error("the order of properties changes the identity")
	}
	if mustParse(t, strings.Replace(text, `"size"`, `"doc":"d","size"`, 1)).Identity() == identity {
		t.Error("a doc does not change the identity")
	}
}

func TestProblemsTeach(t *testing.T) {
	nested := func(fields string) string {
		return oneField(`["null",{"type":"array","items":{"type":"record","name":"I","fields":[` + fields + `]}}]`)
	}
	for _, c := range []struct {
		old, edited string
		forward     bool
		want        format.Problem
	}{
		{oneField(`"long"`), oneField(`"int"`), false, format.Problem{
			Kind: typeMismatch, Path: "/fields/0/type", Example: `{"f":5000000000}`,
			Rule: "field f can be long in data of the old schema, which the new type int cannot read",
			Fix:  "keep it as long: a number can only widen, from int to long, float and double",
		}},
		{nested(`{"name":"zip","type":"string"}`), nested(`{"name":"code","type":"string"}`), false, format.Problem{
			Kind: missingBranch, Path: "/fields/0/type/1", Example: `{"f":[{"zip":"text"}]}`,
			Rule: "field f[].code has no default in the new schema, and data of the old schema lacks it",
			Fix:  `give field code a default, such as "default": ""; or, if it is zip renamed, add "aliases": ["zip"]`,
		}},
		{colourEnum, strings.Replace(colourEnum, `"RED"`, `"RED","BLUE"`, 1), true, format.Problem{
			Kind: missingSymbols, Path: "/symbols", Example: `"BLUE"`,
			Rule: "the top-level value can be BLUE in data of the new schema, and the old enum Colour has neither that nor a default",
			Fix:  `leave out BLUE; to add it later, first register a version whose enum has a "default"`,
		}},
		{`["string",` + colourEnum + `]`, `["string"]`, false, format.Problem{
			Kind: missingBranch, Path: "/1", Example: `{"Colour":"RED"}`,
			Rule: "the top-level value can be enum Colour in data of the old schema, and the new union [string] has no branch that reads that",
			Fix:  "add enum Colour to the union",
		}},
	} {
		reader, writer := mustParse(t, c.edited), mustParse(t, c.old)
		if c.forward {
			reader, writer = writer, reader
		}
		if got := reader.CanRead(writer, format.CompareOptions{ReaderIsOld: c.forward}); len(got) != 1 || got[0] != c.want {
			t.Errorf("%s to %s:\n got %+v\nwant %+v", c.old, c.edited, got, c.want)
		}
	}
}
