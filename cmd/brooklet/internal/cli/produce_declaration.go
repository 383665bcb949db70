package cli

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/records"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// findDeclaration asks the SQL server how its streams and tables read a topic. The answer is the
// zero value if none does, if they disagree, or if the server works on another cluster.
func findDeclaration(cmd *cobra.Command, c cluster, topic string) (found records.Declaration, err error) {
	if strings.EqualFold(flagText(cmd, "server"), appliance.Off) {
		return found, nil
	}
	client, info, err := reachServer(cmd)
	if err != nil {
		if !cmd.Flag("server").Changed {
			return found, nil // Kafka alone is enough
		}
		return found, fmt.Errorf("%w\n  hint: --server off writes without asking how SQL declares the topic", err)
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), reachTimeout)
	defer cancel()
	if metadata, err := c.BrokerMetadata(ctx); err != nil || metadata.Cluster != info.KafkaClusterID {
		return found, err
	}
	sources, err := describeSources(ctx, client, topic)
	if err != nil {
		return found, fmt.Errorf("ask the SQL server about the topic %s: %w\n  hint: --server off writes without asking", topic, err)
	}
	for i, source := range sources {
		next := declarationOf(source)
		if i == 0 {
			found = next
		} else if next.Name, next.Table = found.Name, found.Table; !reflect.DeepEqual(next, found) {
			cmd.PrintErrf("%s and %s declare %s in different ways, so only the flags and the registry decide how it is written.\n", found.Name, source.Name, topic)
			return records.Declaration{}, nil
		}
		found.Table = found.Table && source.Type == "TABLE"
	}
	return found, nil
}

// describeSources describes the streams and tables on a topic.
func describeSources(ctx context.Context, client *rest.Client, topic string) (sources []rest.SourceDescription, err error) {
	lists, err := client.Execute(ctx, joiner.Script{Text: "SHOW STREAMS; SHOW TABLES;"})
	var all []rest.SourceInfo
	for _, list := range lists {
		switch list := list.(type) {
		case *rest.Streams:
			all = append(all, list.Streams...)
		case *rest.Tables:
			all = append(all, list.Tables...)
		}
	}
	var script joiner.Script
	for _, source := range all {
		if source.Topic == topic && !source.IsWindowed { // a window's bounds are part of the key
			script.Text += "DESCRIBE `" + strings.ReplaceAll(source.Name, "`", "``") + "`;"
		}
	}
	if err != nil || script.Text == "" {
		return nil, err
	}
	replies, err := client.Execute(ctx, script)
	for _, reply := range replies {
		if description, ok := reply.(*rest.Description); ok {
			sources = append(sources, description.SourceDescription)
		}
	}
	return sources, err
}

func declarationOf(source rest.SourceDescription) records.Declaration {
	d := records.Declaration{
		Name: source.Name, Table: source.Type == "TABLE", KeyFormat: serde.Format(source.KeyFormat), ValueFormat: serde.Format(source.ValueFormat),
	}
	for _, field := range source.Fields {
		column := row.Field{Name: field.Name}
		for kind := row.Null; kind <= row.Struct; kind++ {
			if kind.String() == field.Schema.Type {
				column.Type.Kind = kind
			}
		}
		switch field.Type {
		case "KEY":
			d.Key = append(d.Key, column)
		case "":
			d.Value = append(d.Value, column)
		}
	}
	return d
}
