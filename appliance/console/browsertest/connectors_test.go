package browsertest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/brooklet-dev/brooklet/appliance"
)

func TestConnectors(t *testing.T) {
	worker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, `{"SHOP": {
			"info": {"name": "SHOP", "type": "source", "config": {"connector.class": "example.ShopConnector", "database.password": "hunter2"}},
			"status": {"connector": {"state": "RUNNING", "worker_id": "w:8083"}, "tasks": [
				{"id": 0, "state": "RUNNING", "worker_id": "w:8083"},
				{"id": 1, "state": "FAILED", "worker_id": "w:8083", "trace": "ConnectException\n\tat a.B\nCaused by: SQLException: hunter2 is <wrong>\n\tat c.D"}]}}}`)
	}))
	defer worker.Close()
	p := open(t, appliance.Config{ConnectURL: worker.URL})
	p.click("nav a", "Connectors")
	p.see(".card", "example.ShopConnector")
	p.see(".notice", "Task 1 failed: SQLException")
	p.see(".notice", "is <wrong>")
	p.seeNo("main", "hunter2")
	p.picture("connectors")

	p.click("nav a", "SQL")
	p.fill(".editor textarea", `CREATE SOURCE CONNECTOR IF NOT EXISTS shop WITH ('connector.class'='example.ShopConnector', 'database.password'='hunter2');`)
	p.click("button", "Run all")
	p.see(".results", "already exists")
	p.seeNo(".results", "hunter2")
	p.await(`!JSON.stringify(sessionStorage).includes("hunter2")`)

	worker.Close()
	p.click("nav a", "Connectors")
	p.see(".notice", "start the worker")
}
