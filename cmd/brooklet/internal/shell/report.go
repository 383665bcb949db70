package shell

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// report is a reply about one thing: facts, a table, and longer texts. CSV has only the table.
type report struct {
	facts    []fact
	table    list
	sections []fact
}

// fact is left out if its text is empty.
type fact struct{ label, text string }

func (r report) print(out render.Output) error {
	if out.Format != render.Table {
		return out.Print(r.table.columns, r.table.rows)
	}
	var text strings.Builder
	for _, f := range r.facts {
		if f.text != "" {
			fmt.Fprintf(&text, "%-14s%s\n", f.label, render.Line(f.text))
		}
	}
	text.WriteByte('\n')
	inText := render.Output{To: &text, Width: max(out.Width, render.Width(out.To))}
	if err := inText.Print(r.table.columns, r.table.rows); err != nil {
		return err
	}
	for _, section := range r.sections {
		if body := strings.TrimSpace(render.Text(section.text)); body != "" {
			fmt.Fprintf(&text, "\n%s\n  %s\n", section.label, strings.ReplaceAll(body, "\n", "\n  "))
		}
	}
	_, err := io.WriteString(out.To, text.String()+"\n")
	return err
}

// reportsOf returns nil for a kind of reply that it does not know.
func reportsOf(entity rest.Entity) []report {
	switch e := entity.(type) {
	case *rest.Description:
		return []report{sourceReport(e.SourceDescription)}
	case *rest.Descriptions:
		return lists.Map(e.SourceDescriptions, sourceReport)
	case *rest.Explanation:
		return []report{queryReport(e.QueryDescription)}
	case *rest.QueryDescriptions:
		return lists.Map(e.QueryDescriptions, queryReport)
	case *rest.FunctionDescription:
		return []report{functionReport(e)}
	case *rest.ConnectorDescription:
		return []report{connectorReport(e)}
	}
	return nil
}

func connectorReport(d *rest.ConnectorDescription) report {
	r := report{
		facts: []fact{
			{"Name", d.Status.Name}, {"Class", d.ConnectorClass}, {"Type", d.Status.Type}, {"State", d.Status.Connector.State},
			{"Topics", strings.Join(d.Topics, ", ")},
			{"Read by", strings.Join(lists.Map(d.Sources, func(s rest.SourceDescription) string { return s.Name }), ", ")},
		},
		table:    newList(d.Status.Tasks, "TASK STATE WORKER", func(t joiner.ConnectorStatus) []any { return []any{t.ID, t.State, t.Worker} }),
		sections: []fact{{"The connector has failed", d.Status.Connector.Trace}},
	}
	for _, task := range d.Status.Tasks {
		r.sections = append(r.sections, fact{fmt.Sprintf("Task %d has failed", task.ID), task.Trace})
	}
	return r
}

func sourceReport(d rest.SourceDescription) report {
	r := report{table: fieldList(d.Fields), facts: []fact{
		{"Name", d.Name}, {"Type", d.Type}, {"Topic", d.Topic}, {"Key format", d.KeyFormat}, {"Value format", d.ValueFormat},
		{"Window", orEmpty(d.WindowType)}, {"Timestamp", d.Timestamp},
	}}
	if !d.Extended {
		return r
	}
	queries := func(list []rest.QueryInfo) string {
		return strings.Join(lists.Map(list, func(q rest.QueryInfo) string { return q.ID + " (" + q.State + ")" }), "\n")
	}
	r.facts = append(r.facts, fact{"Partitions", fmt.Sprint(d.Partitions)}, fact{"Replicas", fmt.Sprint(d.Replication)})
	r.sections = []fact{
		{"Statement", d.Statement}, {"Written by", queries(d.WriteQueries)}, {"Read by", queries(d.ReadQueries)},
		{"Needed by", strings.Join(d.SourceConstraints, "\n")}, {"Statistics", d.Statistics}, {"Errors", d.ErrorStats},
	}
	return r
}

func queryReport(q rest.QueryDescription) report {
	properties := lists.Map(slices.Sorted(maps.Keys(q.OverriddenProperties)), func(name string) string {
		return name + " = " + q.OverriddenProperties[name]
	})
	return report{
		facts: []fact{
			{"Query", q.ID}, {"Type", q.QueryType}, {"State", orEmpty(q.State)}, {"Reads", strings.Join(q.Sources, ", ")},
			{"Writes", strings.Join(q.Sinks, ", ")}, {"Window", orEmpty(q.WindowType)},
		},
		table: fieldList(q.Fields),
		sections: []fact{
			{"Statement", q.StatementText}, {"Plan", q.ExecutionPlan}, {"Topology", q.Topology}, {"Properties", strings.Join(properties, "\n")},
			{"Errors", strings.Join(lists.Map(q.QueryErrors, func(e rest.QueryError) string { return e.ErrorMessage }), "\n")},
		},
	}
}

func functionReport(f *rest.FunctionDescription) report {
	return report{
		facts: []fact{{"Name", f.Name}, {"Type", f.Kind}},
		table: newList(f.Functions, "CALL RETURNS", func(s rest.Signature) []any {
			arguments := lists.Map(s.Arguments, func(a rest.Argument) string {
				text := strings.TrimSpace(a.Name + " " + a.Type)
				if a.IsVariadic {
					text += "..."
				}
				return text
			})
			return []any{f.Name + "(" + strings.Join(arguments, ", ") + ")", s.ReturnType}
		}),
		sections: []fact{{"Description", f.Description}},
	}
}

func fieldList(fields []rest.Field) list {
	return newList(fields, "COLUMN TYPE PART", func(f rest.Field) []any {
		part := strings.ToLower(f.Type)
		switch {
		case f.HeaderKey != "":
			part += " " + f.HeaderKey
		case part == "":
			part = "value"
		}
		return []any{f.Name, f.Schema.String(), part}
	})
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
