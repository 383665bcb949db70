package expr_test

import (
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/exprtest"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

func scalarWork() []string {
	return []string{
		`i > 5`,
		`s = 'brook' AND l BETWEEN 1 AND 5000000000`,
		`(i + l) * d`,
		`price * i - 0.5 > 10`,
		`price / 0.5`,
		`ROUND(price, 1)`,
		`s IN ('a', 'b', 'brook', 'c')`,
		`s LIKE '%oo%'`,
		`CASE WHEN no_i IS NULL THEN m['b'] ELSE items[1] END`,
		`LEN(SUBSTRING(IFNULL(no_s, p->name), 2))`,
		`CAST(ts AS DATE) = '2024-05-06'`,
		`PARSE_TIMESTAMP('2024-05-06 07:08:09', 'yyyy-MM-dd HH:mm:ss')`,
		`LN(d)`,
	}
}

func TestScalarWorkDoesNotAllocate(t *testing.T) {
	b := newBench(t)
	for _, sql := range scalarWork() {
		e, err := b.Compile(b.Parse(sql), b.Scope)
		if err != nil {
			t.Fatal(err)
		}
		if n := testing.AllocsPerRun(10, func() { _, err = e.Eval(&b.Env) }); n != 0 || err != nil {
			t.Errorf("%s: %v allocations, error %v", sql, n, err)
		}
	}
}

func TestALambdasSmallResultLetsGoOfItsLargeSource(t *testing.T) {
	b := exprtest.New(t, "LONG", "LPAD('', 100000, 'a')")
	e, err := b.Compile(b.Parse(`TRANSFORM(ARRAY[1], n => SUBSTRING(IFNULL(long, ''), n, 1))[1]`), b.Scope)
	if err != nil {
		t.Fatal(err)
	}
	if v, err := e.Eval(&b.Env); v.Text() != "a" || &v.Bytes()[0] == &b.Env.Row[0].Bytes()[0] {
		t.Errorf("got %q, %v; want a copy of the first letter", v.Text(), err)
	}
}

func BenchmarkEval(b *testing.B) {
	bench := newBench(b)
	for _, sql := range append(scalarWork(),
		`UCASE(s) || '-' || CAST(i AS STRING)`,
		`CAST(d AS DECIMAL(10, 2))`,
		`ROUND(d, 2)`,
		`FORMAT_TIMESTAMP(ts, 'yyyy-MM-dd HH:mm:ss', 'Asia/Seoul')`,
		`REGEXP_EXTRACT('(\w+)@', 'write to ann@shop.example', 1)`,
		`EXTRACTJSONFIELD('{"id": 7, "user": {"name": "ann", "tags": [1, 2]}}', '$.user.name')`,
		`TRANSFORM(items, x => IFNULL(x, 0) + 1)`,
	) {
		e, err := bench.Compile(bench.Parse(sql), bench.Scope)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(sql, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				bench.Env.Begin(bench.Env.Row)
				if _, err := e.Eval(&bench.Env); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// FuzzExpression checks that no expression panics, and that each value is of its static type.
func FuzzExpression(f *testing.F) {
	for _, sql := range scalarWork() {
		f.Add(sql)
	}
	for _, function := range newBench(f).Funcs.All() {
		for _, example := range function.Examples {
			f.Add(example.SQL)
		}
	}
	f.Fuzz(func(t *testing.T, sql string) {
		node, err := syntax.ParseExpr(sql)
		if err != nil {
			return
		}
		b := newBench(t)
		e, err := b.Compile(node, b.Scope)
		if err != nil {
			return
		}
		if v, err := e.Eval(&b.Env); !v.IsNull() && (err != nil || v.Kind() != e.Type.Kind) {
			t.Errorf("got a %s and error %v from an expression of type %s", v.Kind(), err, e.Type)
		}
	})
}
