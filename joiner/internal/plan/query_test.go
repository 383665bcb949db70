package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
)

func TestResultColumns(t *testing.T) {
	for query, want := range map[string]string{
		`* FROM payments p JOIN limits l ON p.id = l.id`:                                            "P_ID* P_METHOD L_ID L_CREDIT",
		`method, l.id FROM payments p LEFT JOIN limits l ON l.id = p.id`:                            "L_ID* METHOD",
		`l.id, p.id FROM payments p JOIN limits l ON l.id = p.id`:                                   "P_ID* L_ID",
		`* FROM payments p JOIN limits l ON p.id + 1 = l.id`:                                        "L_ID* P_ID P_METHOD L_CREDIT",
		`* FROM payments p FULL JOIN refunds r WITHIN 1 DAY ON p.id = r.id`:                         "ROWKEY* P_ID P_METHOD R_ID R_REASON",
		`l.id, name FROM payments p JOIN limits l ON p.id = l.id JOIN customers c ON p.id = c.id`:   "L_ID* NAME",
		`l.id, c.id FROM payments p JOIN limits l ON p.id = l.id JOIN customers c ON credit = c.id`: "C_ID* L_ID",
		`p.id, p.ROWTIME FROM payments p JOIN limits l ON p.id = l.id`:                              "P_ID* P_ROWTIME",
		`* FROM hourly h JOIN hourly_peak p WITHIN 1 DAY ON h.id = p.id`:                            "H_ID* H_WINDOWSTART H_WINDOWEND H_N P_ID P_WINDOWSTART P_WINDOWEND P_PEAK",
		`* FROM hourly`:                                                 "ID* N",
		`* FROM traced`:                                                 "ID* NOTE TRACE",
		`* FROM payments PARTITION BY method`:                           "METHOD* ID",
		`* FROM payments PARTITION BY id + 1`:                           "KSQL_COL_0* METHOD ID",
		`* FROM payments PARTITION BY NULL`:                             "METHOD ID",
		`id + 1, ship->city, ship->item, id, EXPLODE(tags) FROM orders`: "ID* KSQL_COL_0 CITY ITEM_1 KSQL_COL_1",
		`id, ship->* FROM orders`:                                       "ID* CITY ITEM",
	} {
		s := newShop(t).must("CREATE STREAM result AS SELECT " + query + ";")
		if got := names(s.defined.Columns); got != want {
			t.Errorf("SELECT %s\n got %s\nwant %s", query, got, want)
		}
	}
}

// movement lists the sources that are relied on where they are, and the sources under each repartition.
func movement(q *plan.Query) string {
	var steps []string
	plan.Walk(q.Root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Source:
			if n.Detour {
				steps = append(steps, "keep "+n.Name)
			}
		case *plan.Repartition:
			var moved []string
			for _, source := range (&plan.Query{Root: n}).Sources() {
				moved = append(moved, source.Name)
			}
			steps = append(steps, "move "+strings.Join(moved, "+"))
		}
	})
	return strings.Join(steps, ", ")
}

func TestOnlyWhatMustMoveIsRepartitioned(t *testing.T) {
	for _, test := range []struct{ from, want string }{
		{`orders o JOIN customers c ON o.id = c.id`, "keep ORDERS, keep CUSTOMERS"},
		{`orders o JOIN customers c ON o.customer = c.id`, "move ORDERS, keep CUSTOMERS"},
		{`visits v JOIN customers c ON v.customer = c.id`, "move VISITS, keep CUSTOMERS"},
		{`orders o JOIN scores s ON o.id = s.id`, "keep ORDERS, move SCORES"},
		{`orders o JOIN scores s ON o.customer = s.id`, "move ORDERS, keep SCORES"},
		{`refunds r JOIN customers c ON r.id = c.id`, "move REFUNDS, keep CUSTOMERS"},
		{`orders o JOIN visits v WITHIN 1 DAY ON o.customer = v.customer JOIN customers c ON v.customer = c.id`, "move ORDERS, move VISITS, keep CUSTOMERS"},
		{`orders o JOIN payments p WITHIN 1 DAY ON o.id = p.id JOIN customers c ON o.customer = c.id`, "keep ORDERS, keep PAYMENTS, move ORDERS+PAYMENTS, keep CUSTOMERS"},
		{`orders o FULL JOIN payments p WITHIN 1 DAY ON o.id = p.id JOIN limits l ON o.id = l.id`, "keep ORDERS, keep PAYMENTS, move ORDERS+PAYMENTS, keep LIMITS"},
		{`customers c JOIN regions ON region = code`, "keep CUSTOMERS, keep REGIONS"},
		{`customers c JOIN regions ON region = code WHERE name > title`, "keep CUSTOMERS, keep REGIONS, move CUSTOMERS+REGIONS"},
		{`customers c JOIN regions ON region = code JOIN limits l ON c.id = l.id`, "keep CUSTOMERS, keep REGIONS, move CUSTOMERS+REGIONS, keep LIMITS"},
		{`orders WHERE id > 1 PARTITION BY item`, ""},
		{`customers`, ""},
		{`customers WHERE region = 1`, "keep CUSTOMERS"},
		{`orders GROUP BY id HAVING COUNT(*) > 1`, "keep ORDERS"},
		{`orders GROUP BY item HAVING COUNT(*) > 1`, "move ORDERS"},
		{`customers GROUP BY region HAVING COUNT(*) > 1`, "keep CUSTOMERS, move CUSTOMERS"},
		{`orders o JOIN customers c ON o.customer = c.id GROUP BY c.id HAVING COUNT(*) > 1`, "move ORDERS, keep CUSTOMERS"},
		// A padded row gives this expression a value that is not the one joined on.
		{`payments p LEFT JOIN visits WITHIN 1 DAY ON p.id = COALESCE(customer, 0) GROUP BY COALESCE(customer, 0) HAVING COUNT(*) > 1`, "keep PAYMENTS, move VISITS, move PAYMENTS+VISITS"},
	} {
		s := newShop(t).must("SELECT 'row' FROM " + test.from + " EMIT CHANGES;")
		if got := movement(s.query); got != test.want {
			t.Errorf("FROM %s\n got %s\nwant %s", test.from, got, test.want)
		}
	}
}

func TestMisplacedKeysCanBeKept(t *testing.T) {
	s := newShop(t).must(`SET 'brooklet.misplaced.keys' = 'keep'; SELECT name FROM orders o JOIN customers c ON o.id = c.id EMIT CHANGES;`)
	if got := movement(s.query); got != "" {
		t.Errorf("got %s, want no detour", got)
	}
}

func TestRowsCarryOnlyWhatIsStillNeeded(t *testing.T) {
	s := newShop(t).must(`CREATE STREAM r AS SELECT c.id, total, name FROM orders o JOIN customers c ON o.customer + 1 = c.id;`)
	var widths []string
	plan.Walk(s.query.Root, func(node plan.Node) { widths = append(widths, fmt.Sprintf("%T %d", node, node.Width())) })
	want := []string{"*plan.Source 3", "*plan.Project 2", "*plan.Repartition 2", "*plan.Source 2", "*plan.Join 5", "*plan.Project 3"}
	if diff := cmp.Diff(want, widths); diff != "" {
		t.Error(diff)
	}
}

func TestDefaultGraceAndRetention(t *testing.T) {
	const minute, hour, day = 60_000, 3_600_000, 86_400_000
	for clause, want := range map[string]plan.Window{
		`TUMBLING (SIZE 1 HOUR) GROUP BY id EMIT CHANGES`:                                 {Kind: plan.Tumbling, Size: hour, Grace: 23 * hour, Retention: day},
		`TUMBLING (SIZE 2 DAYS) GROUP BY id EMIT CHANGES`:                                 {Kind: plan.Tumbling, Size: 2 * day, Retention: 2 * day},
		`HOPPING (SIZE 1 HOUR, ADVANCE BY 1 MINUTE) GROUP BY id EMIT FINAL`:               {Kind: plan.Hopping, Size: hour, Advance: minute, Retention: hour},
		`SESSION (1 HOUR, RETENTION 1 DAY, GRACE PERIOD 1 MINUTE) GROUP BY id EMIT FINAL`: {Kind: plan.Session, Size: hour, Grace: minute, Retention: day},
	} {
		s := newShop(t).must("SELECT COUNT(*) FROM orders WINDOW " + clause + ";")
		if got := s.query.Root.Inputs()[0].(*plan.Aggregate).Window; got != want {
			t.Errorf("%s gave %+v, want %+v", clause, got, want)
		}
	}
	s := newShop(t).must(`SELECT item FROM orders o JOIN payments p WITHIN (2 HOURS, 1 MINUTE) ON o.id = p.id EMIT CHANGES;`)
	if join := s.query.Root.Inputs()[0].(*plan.Join); join.Before != 2*hour || join.After != minute || join.Grace != 20*hour || join.Hold {
		t.Errorf("the join is %+v", join)
	}
}

func TestExplain(t *testing.T) {
	s := newShop(t).must(`CREATE TABLE spend AS SELECT region, SUM(total) AS spent
		FROM orders o LEFT JOIN customers c ON o.customer = c.id WHERE total > 0 GROUP BY region;`)
	want := `Stage 1, on 4 partitions
  Read stream ORDERS from topic 'orders': key ID in KAFKA
  Keep O.CUSTOMER, O.TOTAL
  Repartition by O.CUSTOMER, because O.CUSTOMER is not the key of ORDERS
Stage 2, on 4 partitions
  Read the rows of stage 1
  Left stream-table join on O.CUSTOMER = C.ID, with:
    Read table CUSTOMERS from topic 'customers': key ID in KAFKA
  Filter by O.TOTAL > 0
  Keep C.REGION, O.TOTAL
  Repartition by C.REGION, because GROUP BY C.REGION is not the key of its input
Stage 3, on 4 partitions
  Read the rows of stage 2
  Aggregate SUM(O.TOTAL) by C.REGION
  Select REGION, SPENT
  Write to topic 'SPEND': key REGION in KAFKA, value in JSON
`
	if diff := cmp.Diff(want, s.query.Explain()); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkPlanJoin(b *testing.B) {
	s := newShop(b)
	for b.Loop() {
		s.must(`SELECT o.*, name, credit FROM orders o JOIN customers c ON o.customer = c.id JOIN limits l ON c.id = l.id WHERE total > 10 EMIT CHANGES;`)
	}
}
