package console

import (
	"net/http"

	"github.com/brooklet-dev/brooklet/joiner"
)

func (c *console) connectorRoutes() { c.route("GET /api/connectors", c.listConnectors) }

// listConnectors goes through the engine, which keeps the connectors' secrets out of their traces.
func (c *console) listConnectors(r *http.Request) (any, error) {
	engine, err := c.engine()
	if err != nil {
		return nil, err
	}
	results, err := engine.NewSession().Execute(r.Context(), joiner.Script{Text: "SHOW CONNECTORS;"})
	if err != nil {
		return nil, err
	}
	connectors := []object{}
	for _, connector := range results[0].Reply.(joiner.ConnectorList).Connectors {
		connectors = append(connectors, object{
			"name": connector.Name, "type": connector.Type, "class": connector.Config["connector.class"],
			"status": connector.Status, "tasks": orEmpty(connector.Tasks),
		})
	}
	return connectors, nil
}
