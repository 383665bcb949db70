package avro

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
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
func verbatim(text string) *value { return &value{Text: text} }

func (e *evolver) oneIn(n int) bool { return e.IntN(n) == 0 }

// set replaces a member, or with nil removes it.
func set(v *value, key string, item *value) {
	v.Members = slices.DeleteFunc(v.Members, func(m member) bool { return m.Key == key })
	if item != nil {
		v.Members = append(v.Members, member{Key: key, Value: item})
	}
}

// object adds docs and custom properties, and shuffles the keys.
func (e *evolver) object(members ...member) *value {
	if e.oneIn(8) {
		members = append(members, member{Key: "doc", Value: verbatim(pick(e, `"plain"`, `"<é> \"q\" \/ \u001f\b\t 🌊 \u2028"`, `""`, `null`))})
	}
	if e.oneIn(8) {
		members = append(members, member{Key: pick(e, "x", "connect.name", "Z", "é"), Value: verbatim(pick(e, `1`, `2.50`, `1e3`, `-0`, `-0.0`, `1E-7`, `9007199254740993`, `null`, `"s"`, `{"b":[1.0,true],"a":{}}`))})
	}
	e.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return &value{Kind: jx.Object, Members: members}
}

func (e *evolver) primitive() *value {
	if e.oneIn(6) {
		return verbatim(pick(e, `{"type":"int"}`, `{"logicalType":"date","type":"int"}`, `{"type":"long","logicalType":"timestamp-millis"}`,
			`{"type":"string","logicalType":"uuid"}`, `{"scale":2,"type":"bytes","logicalType":"decimal","precision":9}`))
	}
	return jsontree.String(pick(e, "null", "boolean", "int", "int", "long", "float", "double", "bytes", "string", "string"))
}

func (e *evolver) schema(depth int) *value {
	switch choice := e.IntN(14); {
	case depth == 0 || choice < 4:
		return e.primitive()
	case choice == 4 && len(e.defined) > 0:
		return jsontree.String(pick(e, e.defined...))
	case choice == 5:
		return e.object(textMember("type", "array"), member{Key: "items", Value: e.schema(depth - 1)})
	case choice == 6:
		return e.object(textMember("type", "map"), member{Key: "values", Value: e.schema(depth - 1)})
	case choice == 7:
		return e.named("enum", member{Key: "symbols", Value: jsontree.Array(jsontree.String("A"), jsontree.String("B"), jsontree.String("C"))})
	case choice == 8:
		return e.named("fixed", numberMember("size", pick(e, "1", "2", "16")))
	case choice < 12:
		union := jsontree.Array()
		for range 1 + e.IntN(2) {
			if branch := e.schema(depth - 1); !branch.Is(jx.Array) {
				union.Items = append(union.Items, branch)
			}
		}
		if !e.oneIn(4) {
			union.Items = slices.DeleteFunc(union.Items, func(v *value) bool { return v.Text == "null" })
			union.Items = slices.Insert(union.Items, e.IntN(len(union.Items)+1), jsontree.String("null"))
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
	fields := jsontree.Array()
	record := e.named("record", member{Key: "fields", Value: fields})
	for range 1 + e.IntN(4) {
		fields.Items = append(fields.Items, e.field(depth-1))
	}
	return record
}

func (e *evolver) field(depth int) *value {
	e.count++
	f := e.object(textMember("name", fmt.Sprint("f", e.count)), member{Key: "type", Value: e.schema(depth)})
	if e.oneIn(3) {
		set(f, "default", e.defaultFor(f.Get("type")))
	}
	if e.oneIn(20) {
		set(f, "order", jsontree.String(pick(e, "ascending", "descending", "IGNORE")))
	}
	return f
}

func (e *evolver) defaultFor(t *value) *value {
	if t.Is(jx.Array) && len(t.Items) > 0 {
		return e.defaultFor(pick(e, t.Items...))
	}
	if e.oneIn(30) {
		return verbatim(pick(e, `null`, `1`, `1.5`, `"1.5"`, `"A"`, `[]`, `{}`, `true`, `4294967296`))
	}
	fitting := map[string][]string{
		"null": {`null`}, "boolean": {`false`}, "int": {`-7`}, "long": {`9007199254740993`}, "float": {`1`, `0.50`},
		"double": {`1e10`, `2.0`}, "bytes": {`"\u00ff"`}, "string": {`""`, `"é\n"`}, "array": {`[]`}, "map": {`{}`}, "enum": {`"A"`},
	}[t.Str()+t.Get("type").Str()]
	if fitting == nil {
		return nil
	}
	return verbatim(pick(e, fitting...))
}

// places lists every spot in a schema that holds a type.
func places(spot **value) []**value {
	all, v := []**value{spot}, *spot
	for i := range v.Items {
		all = append(all, places(&v.Items[i])...)
	}
	for i, m := range v.Members {
		if m.Key == "items" || m.Key == "values" {
			all = append(all, places(&v.Members[i].Value)...)
		}
	}
	if fields := v.Get("fields"); fields != nil {
		for _, f := range fields.Items {
			all = append(all, places(&f.Members[slices.IndexFunc(f.Members, func(m member) bool { return m.Key == "type" })].Value)...)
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
		copied, _ := jsontree.Parse((*pick(e, all...)).Append(nil))
		*spot = copied
	case e.oneIn(10) && !v.Is(jx.Array):
		*spot = jsontree.Array(jsontree.String("null"), v)
	case v.Get("name") != nil && e.oneIn(4):
		e.rename(v)
	case v.Get("fields") != nil:
		e.changeFields(v.Get("fields"))
	case v.Get("symbols") != nil:
		set(v, "symbols", verbatim(pick(e, `["A","B"]`, `["C","A","B"]`, `["A","B","C","D"]`)))
		set(v, "default", pick(e, nil, jsontree.String("A")))
	case v.Get("size") != nil:
		set(v, "size", verbatim("3"))
	case v.Is(jx.Array) && len(v.Items) > 0:
		switch i := e.IntN(len(v.Items)); e.IntN(3) {
		case 0:
			*spot = v.Items[i]
		case 1:
			v.Items = slices.Delete(v.Items, i, i+1)
		default:
			v.Items = append(v.Items, e.schema(1))
		}
	default:
		*spot = e.primitive()
	}
}

func (e *evolver) rename(v *value) {
	old := v.Get("name").Text
	if e.oneIn(3) {
		set(v, "namespace", jsontree.String(pick(e, "a", "other", "")))
		return
	}
	set(v, "name", jsontree.String(old+"x"))
	if !e.oneIn(3) {
		set(v, "aliases", jsontree.Array(jsontree.String(pick(e, old, old, "a."+old, "."+old)), jsontree.String("unused")))
	}
}

func (e *evolver) changeFields(fields *value) {
	if len(fields.Items) == 0 || e.oneIn(3) {
		fields.Items = slices.Insert(fields.Items, e.IntN(len(fields.Items)+1), e.field(2))
		return
	}
	i := e.IntN(len(fields.Items))
	switch f := fields.Items[i]; e.IntN(6) {
	case 0, 1:
		fields.Items = slices.Delete(fields.Items, i, i+1)
	case 2:
		set(f, "aliases", pick(e, nil, jsontree.Array(f.Get("name"))))
		set(f, "name", jsontree.String(strings.ToUpper(f.Get("name").Text)))
	case 3:
		set(f, "aliases", jsontree.Array(pick(e, fields.Items...).Get("name")))
	case 4:
		set(f, "default", pick(e, nil, e.defaultFor(f.Get("type"))))
	default:
		slices.Reverse(fields.Items)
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
	before = string(root.Append(nil))
	for range 1 + e.IntN(3) {
		e.change(&root)
	}
	return before, string(root.Append(nil))
}
