package shell

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/joiner/rest"
)

// present prints one reply. What only confirms a statement is a message, not a result.
func (s *Shell) present(entity rest.Entity) error {
	if message := confirmation(entity); message != "" {
		s.say("%s", message)
		return nil
	}
	out := s.output()
	if list, ok := listOf(entity); ok {
		return out.Print(list.columns, list.rows)
	}
	reports := reportsOf(entity)
	if reports == nil || out.Format == render.JSON {
		text, err := json.Marshal(entity)
		if err == nil {
			_, err = out.To.Write(append(render.AppendJSON(nil, text), '\n'))
		}
		return err
	}
	for _, r := range reports {
		if err := r.print(out); err != nil {
			return err
		}
	}
	return nil
}

func confirmation(entity rest.Entity) string {
	exists := map[bool]string{true: "exists", false: "does not exist"}
	switch e := entity.(type) {
	case *rest.CurrentStatus:
		return cmp.Or(e.CommandStatus.Message, e.CommandStatus.Status)
	case *rest.WarningEntity:
		return e.Message
	case *rest.ConnectorInfo:
		return fmt.Sprintf("Connector %s created.", e.Info.Name)
	case *rest.DropConnector:
		return fmt.Sprintf("Connector %s dropped.", e.ConnectorName)
	case *rest.TerminateQuery:
		return fmt.Sprintf("Query %s terminated.", e.QueryID)
	case *rest.AssertTopic:
		return fmt.Sprintf("Topic %s %s.", e.TopicName, exists[e.Exists])
	case *rest.AssertSchema:
		text := "A schema"
		if e.Subject != nil {
			text += " under the subject " + *e.Subject
		}
		if e.ID != nil {
			text += fmt.Sprint(" with the id ", *e.ID)
		}
		return text + " " + exists[e.Exists] + "."
	}
	return ""
}

// list is a reply that is one table.
type list struct {
	columns []string
	rows    [][]any
}

func newList[T any](items []T, columns string, row func(T) []any) list {
	l := list{columns: strings.Fields(columns)}
	for _, item := range items {
		l.rows = append(l.rows, row(item))
	}
	return l
}

func listOf(entity rest.Entity) (list, bool) {
	switch e := entity.(type) {
	case *rest.Streams:
		return sourceList(e.Streams), true
	case *rest.Tables:
		return sourceList(e.Tables), true
	case *rest.Connectors:
		return newList(e.Connectors, "NAME TYPE CLASS STATE", func(c rest.ConnectorSummary) []any { return []any{c.Name, c.Type, c.ClassName, c.State} }), true
	case *rest.ConnectorPlugins:
		return newList(e.Plugins, "CLASS TYPE VERSION", func(p rest.ConnectorPlugin) []any { return []any{p.Class, p.Type, p.Version} }), true
	case *rest.Topics:
		return topicList(e), true
	case *rest.Queries:
		if slices.ContainsFunc(e.Queries, func(q rest.QueryInfo) bool { return q.Instance != "" }) {
			return newList(e.Queries, "ID TYPE STATE INSTANCE SINK STATEMENT", func(q rest.QueryInfo) []any {
				if q.RestoredPercent != nil {
					q.State = fmt.Sprintf("RESTORING %d%%", *q.RestoredPercent)
				}
				return []any{q.ID, q.QueryType, q.State, q.Instance, strings.Join(q.Sinks, ", "), oneLine(q.QueryString)}
			}), true
		}
		return newList(e.Queries, "ID TYPE STATE SINK STATEMENT", func(q rest.QueryInfo) []any {
			return []any{q.ID, q.QueryType, q.State, strings.Join(q.Sinks, ", "), oneLine(q.QueryString)}
		}), true
	case *rest.Properties:
		return newList(e.Properties, "NAME VALUE SET_BY", func(p rest.Property) []any { return []any{p.Name, p.Value, setBy(e, p.Name)} }), true
	case *rest.FunctionNames:
		return newList(e.Functions, "NAME TYPE CATEGORY", func(f rest.FunctionName) []any { return []any{f.Name, f.Type, f.Category} }), true
	case *rest.Types:
		return newList(slices.Sorted(maps.Keys(e.Types)), "NAME TYPE", func(name string) []any { return []any{name, e.Types[name].String()} }), true
	case *rest.Variables:
		return newList(e.Variables, "NAME VALUE", func(v rest.Variable) []any { return []any{v.Name, v.Value} }), true
	}
	return list{}, false
}

func sourceList(sources []rest.SourceInfo) list {
	return newList(sources, "NAME TOPIC KEY_FORMAT VALUE_FORMAT WINDOWED", func(s rest.SourceInfo) []any {
		return []any{s.Name, s.Topic, s.KeyFormat, s.ValueFormat, s.IsWindowed}
	})
}

func topicList(e *rest.Topics) list {
	columns := "TOPIC PARTITIONS REPLICAS"
	extended := strings.HasSuffix(e.Type, "_extended")
	if extended {
		columns += " CONSUMERS GROUPS"
	}
	return newList(e.Topics, columns, func(t rest.TopicInfo) []any {
		row := []any{t.Name, len(t.ReplicaInfo), slices.Max(append([]int{0}, t.ReplicaInfo...))}
		if extended {
			row = append(row, t.ConsumerCount, t.ConsumerGroupCount)
		}
		return row
	})
}

func setBy(e *rest.Properties, name string) string {
	switch {
	case slices.Contains(e.OverwrittenProperties, name):
		return "session"
	case slices.Contains(e.DefaultProperties, name):
		return "default"
	}
	return "server"
}

func oneLine(sql string) string { return strings.Join(strings.Fields(sql), " ") }
