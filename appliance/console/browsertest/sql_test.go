package browsertest

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/brooklet-dev/brooklet/appliance"
)

func TestSQL(t *testing.T) {
	p := open(t, appliance.Config{})
	p.click("nav a", "SQL")
	p.see(".empty", "No streams or tables yet")
	p.see(".settings", "auto.offset.reset = earliest")
	p.picture("sql-empty")

	p.click("button", "Example")
	p.see(".editor .keyword", "CREATE")
	p.click("button", "Run all")
	p.see(".results .card", "3 rows")
	p.sql(`INSERT INTO orders VALUES (1, 'noodles');`)
	p.see(".results tr", "noodlesMina")
	p.see(".vertex.query", "6 read")
	p.count(".graph path", 3)
	p.picture("sql-full")
	p.click("button", "Stop")
	p.see(".results .badge", "stopped")

	// The emoji is two positions in the page, and four bytes in the server.
	p.fill(".editor textarea", "-- 주문 🍜\nSELECT itme FROM orders;")
	p.see(".notice", "Line 2")
	p.see(".notice", "did you mean ITEM")
	p.await(`find(".editor .wrong")?.textContent === "itme"`)
	p.picture("sql-mistake")

	p.fill(".editor textarea", "SHOW STREAMS;\nDESCRIBE ")
	p.press("nam")
	p.see(".completions [aria-selected=true]", "NAMED_ORDERS")
	p.picture("sql-completion")
	p.press(kb.Tab)
	p.press(kb.Enter, kb.ModifierCtrl)
	p.see(".results .card:first-child", "INTEGER")
	p.seeNo(".results .card", "SHOW STREAMS")
	p.picture("sql-describe")

	p.fill(".editor textarea", "SET 'auto.offset.reset'='latest'; SHOW QUERIES;")
	p.click("button", "Run all")
	p.see(".settings", "auto.offset.reset = latest")
	p.see(".results .card:first-child td", "RUNNING")
}
