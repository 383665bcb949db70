package joiner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/connect"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// What a Kafka Connect worker tells, without the connectors' secrets.
type (
	Connector       = connect.Connector
	ConnectorStatus = connect.Status
	ConnectorPlugin = connect.Plugin
)

// ConnectorCreated answers CREATE CONNECTOR.
type ConnectorCreated struct{ Connector }

// ConnectorDropped answers DROP CONNECTOR.
type ConnectorDropped struct{ Name string }

// ConnectorList answers SHOW CONNECTORS.
type ConnectorList struct{ Connectors []Connector }

// ConnectorPluginList answers SHOW CONNECTOR PLUGINS.
type ConnectorPluginList struct{ Plugins []ConnectorPlugin }

// ConnectorDescription answers DESCRIBE CONNECTOR.
type ConnectorDescription struct {
	Connector
	Topics  []string
	Sources []Source // those declared on its topics
}

func (ConnectorCreated) reply()     {}
func (ConnectorDropped) reply()     {}
func (ConnectorList) reply()        {}
func (ConnectorPluginList) reply()  {}
func (ConnectorDescription) reply() {}

// relay runs a connector statement on the worker. Nothing of it is stored here.
func (r *request) relay(ctx context.Context, statement syntax.Statement) (Reply, error) {
	worker := r.engine.connect
	if worker == nil {
		return nil, refuse("connectors run in a Kafka Connect worker, and none is set").
			Hint("start a worker (connect-distributed) on this broker, and give brooklet serve its address with --connect-url")
	}
	var config map[string]string
	var err error
	if create, ok := statement.(*syntax.CreateConnector); ok {
		config, err = connectorConfig(create)
	}
	if err != nil || r.isTrial() {
		return nil, err
	}
	reply, err := r.ask(ctx, worker, statement, config)
	if refusal, ok := errors.AsType[*connect.Refusal](err); ok {
		return nil, refuse("the Kafka Connect worker refused: %s", refusal.Message)
	}
	if _, ours := errors.AsType[*diag.Error](err); err != nil && !ours {
		return nil, classed{Unavailable, refuse("the Kafka Connect worker at %s does not answer: %v", worker, errors.Unwrap(err)).
			Hint("start the worker (connect-distributed), or correct --connect-url")}
	}
	return reply, err
}

func connectorConfig(st *syntax.CreateConnector) (map[string]string, error) {
	config := map[string]string{}
	for _, property := range st.With {
		config[property.Name.Name] = property.Value.Text
	}
	if config["connector.class"] == "" {
		return nil, refuse("a connector needs the setting 'connector.class'").Hint("SHOW CONNECTOR PLUGINS lists the classes that the worker has")
	}
	config["name"] = st.Name.Name
	return config, nil
}

func (r *request) ask(ctx context.Context, worker *connect.Client, statement syntax.Statement, config map[string]string) (Reply, error) {
	if show, ok := statement.(*syntax.Show); ok && show.What == syntax.ShowConnectorPlugins {
		plugins, err := worker.Plugins(ctx)
		return ConnectorPluginList{plugins}, err
	}
	all, err := worker.List(ctx)
	if err != nil {
		return nil, err
	}
	find := func(name syntax.Ident) (Connector, *diag.Error) {
		if i := slices.IndexFunc(all, func(c Connector) bool { return c.Name == name.Name }); i >= 0 {
			return all[i], nil
		}
		return Connector{}, diag.At(name.Span, "there is no connector %s", name.Name).
			Hint("SHOW CONNECTORS lists them; a name in lower case needs back quotes")
	}
	switch st := statement.(type) {
	case *syntax.CreateConnector:
		if _, missing := find(st.Name); missing != nil {
			created, err := worker.Create(ctx, st.Name.Name, config)
			return ConnectorCreated{created}, err
		}
		if st.IfNotExists {
			return Skipped{fmt.Sprintf("Connector %s already exists.", st.Name.Name)}, nil
		}
		return nil, diag.At(st.Name.Span, "connector %s already exists", st.Name.Name).Hint("drop it first, or add IF NOT EXISTS")
	case *syntax.DropConnector:
		if _, missing := find(st.Name); missing == nil {
			return ConnectorDropped{st.Name.Name}, worker.Delete(ctx, st.Name.Name)
		} else if !st.IfExists {
			return nil, missing
		}
		return Skipped{fmt.Sprintf("Connector %s does not exist.", st.Name.Name)}, nil
	case *syntax.DescribeConnector:
		connector, missing := find(st.Name)
		if missing != nil {
			return nil, missing
		}
		return r.describeConnector(ctx, worker, connector), nil
	}
	kind, _, narrowed := strings.Cut(strings.ToLower(string(statement.(*syntax.Show).What)), " ")
	return ConnectorList{lists.Filter(all, func(c Connector) bool { return !narrowed || c.Type == kind })}, nil
}

func (r *request) describeConnector(ctx context.Context, worker *connect.Client, connector Connector) Reply {
	description := ConnectorDescription{Connector: connector}
	description.Topics, _ = worker.Topics(ctx, connector.Name) // a worker may have topic tracking off
	for _, source := range r.state().catalog.Sources() {
		if slices.Contains(description.Topics, source.Topic.Name) {
			description.Sources = append(description.Sources, exportSource(source))
		}
	}
	return description
}
