package avro

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// evolver makes random schemas as JSON, and random changes to them. Some are not valid.
type evolver struct {
	*rand.Rand
	defined []string // how the named types so far can be referred to
	count   int
}

func newEvolver(seed uint64) *evolver { return &evolver{Rand: rand.New(rand.NewPCG(seed, 1))} }

func pick[T any](e *evolver, choices ...T) T { return choices[e.IntN(len(choices))] }

// verbatim is JSON that is printed as it is spelled.
func verbatim(text string) *value { return &value{text: text} }

func list(items ...*value) *value { return &value{kind: jx.Array, items: items} }

func (e *evolver) oneIn(n int) bool { return e.IntN(n) == 0 }

func (v *value) set(key string, item *value) {
	v.members = slices.DeleteFunc(v.members, func(m member) bool { return m.key == key })
	if item != nil {
		v.members = append(v.members, member{key, item})
	}
}

// object adds docs and custom properties, and shuffles the keys.
func (e *evolver) object(members ...member) *value {
	if e.oneIn(8) {
		members = append(members, member{"doc", verbatim(pick(e, `"plain"`, `"<é> \"q\" \/ \u001f\b\t 🌊 \u2028"`, `""`, `null`))})
	}
	if e.oneIn(8) {
		members = append(members, member{pick(e, "x", "connect.name", "Z", "é"),
			verbatim(pick(e, `1`, `2.50`, `1e3`, `-0`, `-0.0`, `1E-7`, `9007199254740993`, `null`, `"s"`, `{"b":[1.0,true],"a":{}}`))})
	}
	e.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return &value{kind: jx.Object, members: members}
}

func (e *evolver) primitive() *value {
	if e.oneIn(6) {
		return verbatim(pick(e, `{"type":"int"}`, `{"logicalType":"date","type":"int"}`, `{"type":"long","logicalType":"timestamp-millis"}`,
			`{"type":"string","logicalType":"uuid"}`, `{"scale":2,"type":"bytes","logicalType":"decimal","precision":9}`))
	}
	return textValue(pick(e, "null", "boolean", "int", "int", "long", "float", "double", "bytes", "string", "string"))
}

func (e *evolver) schema(depth int) *value {
	switch choice := e.IntN(14); {
	case depth == 0 || choice < 4:
		return e.primitive()
	case choice == 4 && len(e.defined) > 0:
		return textValue(pick(e, e.defined...))
	case choice == 5:
		return e.object(textMember("type", "array"), member{"items", e.schema(depth - 1)})
	case choice == 6:
		return e.object(textMember("type", "map"), member{"values", e.schema(depth - 1)})
	case choice == 7:
		return e.named("enum", member{"symbols", list(textValue("A"), textValue("B"), textValue("C"))})
	case choice == 8:
		return e.named("fixed", numberMember("size", pick(e, "1", "2", "16")))
	case choice < 12:
		union := list()
		for range 1 + e.IntN(2) {
			if branch := e.schema(depth - 1); !branch.is(jx.Array) {
				union.items = append(union.items, branch)
			}
		}
		if !e.oneIn(4) {
			union.items = slices.DeleteFunc(union.items, func(v *value) bool { return v.text == "null" })
			union.items = slices.Insert(union.items, e.IntN(len(union.items)+1), textValue("null"))
		}
		return union
	}
	return e.record(depth)
}

func (e *evolver) named(kind string, members ...member) *value {
	e.count++
	short := fmt.Sprint("T", e.count)
	members = append(members, textMember("type", kind))
	switch space := pick(e, "a", "a.b"); e.IntN(6) {
	case 0:
		members, e.defined = append(members, textMember("name", short), textMember("namespace", space)), append(e.defined, space+"."+short)
	case 1:
		members, e.defined = append(members, textMember("name", space+"."+short)), append(e.defined, space+"."+short)
	case 2:
		members, e.defined = append(members, textMember("name", short), textMember("namespace", "")), append(e.defined, short)
	default:
		members = append(members, textMember("name", short))
		if e.oneIn(2) {
			e.defined = append(e.defined, short)
		}
	}
	return e.object(members...)
}

func (e *evolver) record(depth int) *value {
	fields := list()
	record := e.named("record", member{"fields", fields})
	for range 1 + e.IntN(4) {
		fields.items = append(fields.items, e.field(depth-1))
	}
	return record
}

func (e *evolver) field(depth int) *value {
	e.count++
	f := e.object(textMember("name", fmt.Sprint("f", e.count)), member{"type", e.schema(depth)})
	if e.oneIn(3) {
		f.set("default", e.defaultFor(f.get("type")))
	}
	if e.oneIn(20) {
		f.set("order", textValue(pick(e, "ascending", "descending", "IGNORE")))
	}
	return f
}

func (e *evolver) defaultFor(t *value) *value {
	if t.is(jx.Array) && len(t.items) > 0 {
		return e.defaultFor(pick(e, t.items...))
	}
	if e.oneIn(30) {
		return verbatim(pick(e, `null`, `1`, `1.5`, `"1.5"`, `"A"`, `[]`, `{}`, `true`, `4294967296`))
	}
	fitting := map[string][]string{
		"null": {`null`}, "boolean": {`false`}, "int": {`-7`}, "long": {`9007199254740993`}, "float": {`1`, `0.50`},
		"double": {`1e10`, `2.0`}, "bytes": {`"\u00ff"`}, "string": {`""`, `"é\n"`}, "array": {`[]`}, "map": {`{}`}, "enum": {`"A"`},
	}[t.str()+t.get("type").str()]
	if fitting == nil {
		return nil
	}
	return verbatim(pick(e, fitting...))
}

// places lists every spot in a schema that holds a type.
func places(spot **value) []**value {
	all, v := []**value{spot}, *spot
	for i := range v.items {
		all = append(all, places(&v.items[i])...)
	}
	for i, m := range v.members {
		if m.key == "items" || m.key == "values" {
			all = append(all, places(&v.members[i].value)...)
		}
	}
	if fields := v.get("fields"); fields != nil {
		for _, f := range fields.items {
			all = append(all, places(&f.members[slices.IndexFunc(f.members, func(m member) bool { return m.key == "type" })].value)...)
		}
	}
	return all
}

// change makes one edit, of a kind that people make, somewhere in a schema.
func (e *evolver) change(root **value) {
	all := places(root)
	spot := pick(e, all...)
	switch v := *spot; {
	case e.oneIn(12):
		*spot = e.schema(2)
	case e.oneIn(25):
		// Repeats a type, which may define it twice.
		copied, _ := parseJSON((*pick(e, all...)).appendTo(nil, false))
		*spot = copied
	case e.oneIn(10) && !v.is(jx.Array):
		*spot = list(textValue("null"), v)
	case v.get("name") != nil && e.oneIn(4):
		e.rename(v)
	case v.get("fields") != nil:
		e.changeFields(v.get("fields"))
	case v.get("symbols") != nil:
		v.set("symbols", verbatim(pick(e, `["A","B"]`, `["C","A","B"]`, `["A","B","C","D"]`)))
		v.set("default", pick(e, nil, textValue("A")))
	case v.get("size") != nil:
		v.set("size", verbatim("3"))
	case v.is(jx.Array) && len(v.items) > 0:
		switch i := e.IntN(len(v.items)); e.IntN(3) {
		case 0:
			*spot = v.items[i]
		case 1:
			v.items = slices.Delete(v.items, i, i+1)
		default:
			v.items = append(v.items, e.schema(1))
		}
	default:
		*spot = e.primitive()
	}
}

func (e *evolver) rename(v *value) {
	old := v.get("name").text
	if e.oneIn(3) {
		v.set("namespace", textValue(pick(e, "a", "other", "")))
		return
	}
	v.set("name", textValue(old+"x"))
	if !e.oneIn(3) {
		v.set("aliases", list(textValue(pick(e, old, old, "a."+old, "."+old)), textValue("unused")))
	}
}

func (e *evolver) changeFields(fields *value) {
	if len(fields.items) == 0 || e.oneIn(3) {
		fields.items = slices.Insert(fields.items, e.IntN(len(fields.items)+1), e.field(2))
		return
	}
	i := e.IntN(len(fields.items))
	switch f := fields.items[i]; e.IntN(6) {
	case 0, 1:
		fields.items = slices.Delete(fields.items, i, i+1)
	case 2:
		f.set("aliases", pick(e, nil, list(f.get("name"))))
		f.set("name", textValue(strings.ToUpper(f.get("name").text)))
	case 3:
		f.set("aliases", list(pick(e, fields.items...).get("name")))
	case 4:
		f.set("default", pick(e, nil, e.defaultFor(f.get("type"))))
	default:
		slices.Reverse(fields.items)
	}
}

// evolution returns a schema, and the same after a few changes.
func evolution(seed uint64) (before, after string) {
	e := newEvolver(seed)
	root := e.record(3)
	if e.oneIn(5) {
		e.defined = nil
		root = e.schema(3)
	}
	before = string(root.appendTo(nil, false))
	for range 1 + e.IntN(3) {
		e.change(&root)
	}
	return before, string(root.appendTo(nil, false))
}
