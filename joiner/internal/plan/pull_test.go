package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func TestPullLooksUpKeysWhereItCan(t *testing.T) {
	for where, want := range map[string]string{
		`shop = 1 AND item = 'tea'`:                                 "1 tea;",
		`'tea' = item AND units > 3 AND shop = 3 - 1`:               "2 tea;",
		`shop IN (1, 2) AND (item = 'tea' OR item = 'jam')`:         "1 tea;2 tea;1 jam;2 jam;",
		`shop = 1 AND item = 'tea' OR item IN ('tea') AND shop = 1`: "1 tea;",
		`shop = 1`:                                                         "scan",
		`shop = units AND item = 'tea'`:                                    "scan",
		`shop NOT IN (1) AND item = 'tea'`:                                 "scan",
		`NOT (shop = 1 AND item = 'tea')`:                                  "scan",
		`shop = 1 AND item = 'tea' OR units = 0`:                           "scan",
		strings.Repeat(`(shop = 1 OR shop = 2) AND `, 40) + `item = 'tea'`: "scan",
	} {
		pull := newShop(t).must("SELECT * FROM stock WHERE " + where + ";").selection.Lookup
		got := ""
		for _, key := range pull.Keys {
			got += fmt.Sprintf("%d %s;", key[0].Int(), key[1].Text())
		}
		if pull.Scan {
			got += "scan"
		}
		if got != want {
			t.Errorf("WHERE %s\n got %s\nwant %s", where, got, want)
		}
	}
}

func TestPullReadsTheRowsThatMaterializeKeeps(t *testing.T) {
	s := newShop(t).must(`SELECT p.cents * 2 AS twice, item, ROWTIME FROM prices p WHERE cents > 100;`)
	if got := names(s.selection.Columns); got != "TWICE ITEM* ROWTIME" {
		t.Errorf("the columns are %s", got)
	}
	kept, err := s.Materialize(s.selection.Lookup.Table)
	if err != nil {
		t.Fatal(err)
	}
	source := kept.Sources()[0]
	stored := make(row.Row, source.Slots)
	stored[source.KeySlots[0]], stored[source.ValueSlots[0]], stored[source.RowTime] = row.NewString("tea"), row.NewInt(250), row.NewBigInt(9)
	if out, ok := s.selection.Lookup.Row(&expr.Env{}, stored); !ok || out[0].Int() != 500 || out[1].Text() != "tea" || out[2].Int() != 9 {
		t.Errorf("got %v, %t", out, ok)
	}
	stored[source.ValueSlots[0]] = row.NewInt(100)
	if _, ok := s.selection.Lookup.Row(&expr.Env{}, stored); ok {
		t.Error("a row that fails WHERE was kept")
	}
}
