package udf

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// mapping pairs a Go type with its SQL type. Values are copied both ways.
type mapping struct {
	goType reflect.Type
	sql    row.Type
	parts  []mapping // what a pointer points at, an element, a map's value, or the fields
}

// mappingOf refuses a type that is among those that enclose it.
func mappingOf(t reflect.Type, enclosing []reflect.Type) (mapping, error) {
	m := mapping{goType: t}
	if slices.Contains(enclosing, t) {
		return m, fmt.Errorf("%s contains itself, which no SQL type does", t)
	}
	if kind := scalarKind(t); kind != row.Null {
		m.sql = kind.Type()
		return m, nil
	}
	enclosing = append(enclosing, t)
	if t.Kind() == reflect.Struct {
		return m, m.addFields(enclosing)
	}
	if k := t.Kind(); k != reflect.Pointer && k != reflect.Slice && (k != reflect.Map || t.Key().Kind() != reflect.String) {
		return m, fmt.Errorf("%s has no SQL type: use bool, int32, int64, float64, string, []byte, time.Time, or a pointer, slice, struct or map[string] of those", t)
	}
	elem, err := mappingOf(t.Elem(), enclosing)
	m.parts, m.sql = []mapping{elem}, elem.sql
	switch t.Kind() {
	case reflect.Slice:
		m.sql = row.ArrayType(elem.sql)
	case reflect.Map:
		m.sql = row.MapType(row.String.Type(), elem.sql)
	}
	return m, err
}

func scalarKind(t reflect.Type) row.Kind {
	switch k := t.Kind(); {
	case k == reflect.Bool:
		return row.Boolean
	case k == reflect.Int32:
		return row.Int
	case k == reflect.Int64 || k == reflect.Int:
		return row.BigInt
	case k == reflect.Float64:
		return row.Double
	case k == reflect.String:
		return row.String
	case k == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return row.Bytes
	case t == reflect.TypeFor[time.Time]():
		return row.Timestamp
	}
	return row.Null
}

func (m *mapping) addFields(enclosing []reflect.Type) error {
	m.sql = row.StructType()
	for field := range m.goType.Fields() {
		name := cmp.Or(field.Tag.Get("sql"), strings.ToUpper(field.Name))
		if !field.IsExported() || row.FieldIndex(m.sql.Fields, name) >= 0 {
			return fmt.Errorf("field %s of %s must be exported, and have a name of its own", field.Name, m.goType)
		}
		part, err := mappingOf(field.Type, enclosing)
		if err != nil {
			return err
		}
		m.parts, m.sql.Fields = append(m.parts, part), append(m.sql.Fields, row.Field{Name: name, Type: part.sql})
	}
	return nil
}

func (m mapping) takesNull() bool { return m.goType.Kind() == reflect.Pointer }

func (m mapping) nilable() bool {
	return m.takesNull() || m.goType.Kind() == reflect.Slice || m.goType.Kind() == reflect.Map
}

func (m mapping) param(name string, variadic bool) fn.Param {
	p := fn.Param{Name: name, Type: fn.PatternOf(m.sql), Variadic: variadic}
	if m.takesNull() {
		p.OnNull = fn.TakesNull
	}
	return p
}

func (m mapping) toGo(v row.Value) (reflect.Value, error) {
	dst := reflect.New(m.goType).Elem()
	return dst, m.fill(dst, v)
}

func (m mapping) fill(dst reflect.Value, v row.Value) error {
	switch {
	case v.IsNull() && m.nilable():
		return nil
	case v.IsNull():
		return fmt.Errorf("a NULL does not fit the Go type %s: use *%[1]s", m.goType)
	case m.takesNull():
		dst.Set(reflect.New(m.goType.Elem()))
		return m.parts[0].fill(dst.Elem(), v)
	case v.Kind() != m.sql.Kind || m.sql.Kind == row.Struct && len(v.Items()) != len(m.parts):
		return fmt.Errorf("a stored value is not a %s: after changing the type of a state, create the query anew", m.goType)
	}
	switch m.sql.Kind {
	case row.Boolean:
		dst.SetBool(v.Bool())
	case row.Int, row.BigInt:
		dst.SetInt(v.Int())
	case row.Double:
		dst.SetFloat(v.Double())
	case row.String:
		dst.SetString(strings.Clone(v.Text()))
	case row.Bytes:
		dst.SetBytes([]byte(v.Text()))
	case row.Timestamp:
		dst.Set(reflect.ValueOf(time.UnixMilli(v.Int()).UTC()))
	case row.Map:
		return m.fillMap(dst, v.Items())
	case row.Array:
		dst.Set(reflect.MakeSlice(m.goType, len(v.Items()), len(v.Items())))
		fallthrough
	case row.Struct:
		for i, item := range v.Items() {
			part, at := m.part(dst, i)
			if err := part.fill(at, item); err != nil {
				return err
			}
		}
	}
	return nil
}

// part returns the ith element of a slice or field of a struct.
func (m mapping) part(v reflect.Value, i int) (mapping, reflect.Value) {
	if m.sql.Kind == row.Array {
		return m.parts[0], v.Index(i)
	}
	return m.parts[i], v.Field(i)
}

func (m mapping) fillMap(dst reflect.Value, entries []row.Value) error {
	dst.Set(reflect.MakeMapWithSize(m.goType, len(entries)/2))
	keys := mapping{goType: m.goType.Key(), sql: *m.sql.Key}
	for entry := range slices.Chunk(entries, 2) {
		key, keyErr := keys.toGo(entry[0])
		v, err := m.parts[0].toGo(entry[1])
		if err = cmp.Or(keyErr, err); err != nil {
			return err
		}
		dst.SetMapIndex(key, v)
	}
	return nil
}

func (m mapping) toSQL(v reflect.Value) row.Value {
	switch {
	case m.nilable() && v.IsNil():
		return row.Value{}
	case m.takesNull():
		return m.parts[0].toSQL(v.Elem())
	}
	switch kind := m.sql.Kind; kind {
	case row.Boolean:
		return row.NewBool(v.Bool())
	case row.Int, row.BigInt:
		return row.NewInteger(kind, v.Int())
	case row.Double:
		return row.NewDouble(v.Float())
	case row.String:
		return row.NewString(strings.ToValidUTF8(v.String(), "\uFFFD"))
	case row.Bytes:
		return row.NewBytes(slices.Clone(v.Bytes()))
	case row.Timestamp:
		return row.NewInteger(kind, v.Interface().(time.Time).UnixMilli())
	case row.Array:
		return row.NewArray(m.items(v, v.Len()))
	case row.Struct:
		return row.NewStruct(m.items(v, len(m.parts)))
	}
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) }) // the same bytes on every run
	var entries []row.Value
	for _, key := range keys {
		entries = append(entries, row.NewString(key.String()), m.parts[0].toSQL(v.MapIndex(key)))
	}
	return row.NewMap(entries)
}

func (m mapping) items(v reflect.Value, count int) []row.Value {
	items := make([]row.Value, count)
	for i := range items {
		part, item := m.part(v, i)
		items[i] = part.toSQL(item)
	}
	return items
}
