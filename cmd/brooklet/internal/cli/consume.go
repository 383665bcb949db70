package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/records"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/words"
)

const positionHelp = "start, end, an offset, -N for the last N, a time, or a time ago such as 10m"

type consumeOptions struct {
	records.Consumer
	format *render.Format
}

func newConsumeCommand() *cobra.Command {
	var o consumeOptions
	cmd := &cobra.Command{
		Use:   "consume TOPIC",
		Short: "Print a topic's records",
		Long: "Print a topic's records from its start to its present end, decoded by their schemas.\n\n" +
			"With --output json each line is a whole record, which produce writes again byte for byte.",
		Example: "  brooklet consume orders\n  brooklet consume orders --from -10 --follow\n" +
			"  brooklet consume orders --output json > orders.jsonl\n  brooklet consume orders --group billing --limit 5",
		Args:              takes(1, 1),
		ValidArgsFunction: completing(topicNames),
		RunE:              o.run,
	}
	flags := cmd.Flags()
	flags.Var(&o.From, "from", "where to begin in each partition: "+positionHelp)
	flags.BoolVarP(&o.Follow, "follow", "f", false, "wait for new records, until Ctrl-C")
	flags.Uint64VarP(&o.Limit, "limit", "n", 0, "stop after `n` records")
	flags.Int32SliceVarP(&o.Partitions, "partition", "p", nil, "read only the partitions with these `numbers`")
	flags.StringVarP(&o.Group, "group", "g", "", "read as a member of this `group`: begin at its offsets, and commit what is printed")
	o.format = outputFlag(cmd)
	kafkaFlags(flags)
	registryFlag(flags)
	completeWith(cmd, "from", "start", "end")
	return cmd
}

func (o *consumeOptions) run(cmd *cobra.Command, args []string) error {
	if o.Group != "" && o.Partitions != nil {
		return usageError("a group chooses its members' partitions: leave out --group or --partition")
	}
	o.Topic, o.Out = args[0], render.Output{To: cmd.OutOrStdout(), Format: *o.format}
	ctx := cmd.Context()
	return withKafka(cmd, func(c cluster) error {
		schemas, err := dialSchemas(cmd)
		if err == nil {
			o.Key, o.Value, err = codecs(ctx, schemas, o.Topic, records.Auto, records.Auto)
		}
		if errors.Is(err, serde.ErrUnavailable) {
			cmd.PrintErrf("warning: %s\n  What a schema encodes is shown in base64. Check --registry-url, or set it to off.\n", render.Line(err.Error()))
			o.Key, o.Value, err = codecs(ctx, nil, o.Topic, records.Auto, records.Auto)
		}
		if err != nil {
			return err
		}
		count, err := o.Run(ctx, c.Client, c.options)
		if err == nil && *o.format == render.Table {
			cmd.PrintErrf("(%s)\n", words.Count(int64(count), "record"))
		}
		return err
	})
}
