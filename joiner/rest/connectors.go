package rest

import (
	"fmt"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// ConnectorInfo answers CREATE CONNECTOR.
type ConnectorInfo struct {
	Envelope
	Info struct {
		Name   string            `json:"name"`
		Config map[string]string `json:"config"`
		Tasks  []struct{}        `json:"tasks"`
		Type   string            `json:"type"`
	} `json:"info"`
}

// DropConnector answers DROP CONNECTOR.
type DropConnector struct {
	Envelope
	ConnectorName string `json:"connectorName"`
}

// Connectors answers SHOW CONNECTORS.
type Connectors struct {
	Envelope
	Connectors []ConnectorSummary `json:"connectors"`
}

// ConnectorSummary is a connector in a list.
type ConnectorSummary struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	ClassName string `json:"className"`
	State     string `json:"state"`
}

// ConnectorPlugins answers SHOW CONNECTOR PLUGINS.
type ConnectorPlugins struct {
	Envelope
	Plugins []ConnectorPlugin `json:"connectorsPlugins"`
}

// ConnectorPlugin is a connector class in a list.
type ConnectorPlugin struct {
	Class   string `json:"className"`
	Type    string `json:"type"`
	Version string `json:"version"`
}

// ConnectorDescription answers DESCRIBE CONNECTOR.
type ConnectorDescription struct {
	Envelope
	ConnectorClass string `json:"connectorClass"`
	Status         struct {
		Name      string                   `json:"name"`
		Connector joiner.ConnectorStatus   `json:"connector"`
		Tasks     []joiner.ConnectorStatus `json:"tasks"`
		Type      string                   `json:"type"`
	} `json:"status"`
	Sources []SourceDescription `json:"sources"`
	Topics  []string            `json:"topics"`
}

// connectorEntity returns nil for a reply that is not about connectors.
func connectorEntity(reply joiner.Reply) (typeName string, entity Entity) {
	switch r := reply.(type) {
	case joiner.ConnectorCreated:
		e := new(ConnectorInfo)
		e.Info.Name, e.Info.Config, e.Info.Tasks, e.Info.Type = r.Name, r.Config, []struct{}{}, r.Type
		return "connector_info", e
	case joiner.ConnectorDropped:
		return "drop_connector", &DropConnector{ConnectorName: r.Name}
	case joiner.ConnectorList:
		return "connector_list", &Connectors{Connectors: lists.Map(r.Connectors, connectorSummary)}
	case joiner.ConnectorPluginList:
		return "connector_plugins_list", &ConnectorPlugins{Plugins: lists.Map(r.Plugins, func(p joiner.ConnectorPlugin) ConnectorPlugin { return ConnectorPlugin(p) })}
	case joiner.ConnectorDescription:
		e := &ConnectorDescription{ConnectorClass: r.Config["connector.class"], Topics: append([]string{}, r.Topics...)}
		e.Sources = lists.Map(r.Sources, func(s joiner.Source) SourceDescription { return sourceDescription(joiner.Description{Source: s}) })
		e.Status.Name, e.Status.Connector, e.Status.Tasks, e.Status.Type = r.Name, r.Status, append([]joiner.ConnectorStatus{}, r.Tasks...), r.Type
		return "connector_description", e
	}
	return "", nil
}

// connectorSummary words the state as ksqlDB does, and adds the first line of a failure's cause.
func connectorSummary(c joiner.Connector) ConnectorSummary {
	state, running, trace := c.Status.State, 0, c.Status.Trace
	for _, task := range c.Tasks {
		if task.State == "RUNNING" {
			running++
		} else if trace == "" {
			trace = task.Trace
		}
	}
	if state == "RUNNING" && running == 0 && len(c.Tasks) > 0 {
		state = "WARNING"
	}
	state = fmt.Sprintf("%s (%d/%d tasks RUNNING)", state, running, len(c.Tasks))
	if trace != "" {
		if at := strings.LastIndex(trace, "\nCaused by: "); at >= 0 {
			trace = trace[at+len("\nCaused by: "):]
		}
		cause, _, _ := strings.Cut(trace, "\n")
		state += ": " + cause
	}
	return ConnectorSummary{c.Name, c.Type, c.Config["connector.class"], state}
}
