package cli

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/joiner"
)

func newWhyCommand() *cobra.Command {
	var question joiner.Question
	cmd := &cobra.Command{
		Use:   "why SINK",
		Short: "Say why rows did not join",
		Long: "Say what became of the input records of the query that writes a stream or table:\n" +
			"the rows that each gave, or the cause for which it gave none.\n\n" +
			"SINK may also be a query's id, or a source, to see which of its records can be read.",
		Example: "  brooklet why enriched\n  brooklet why enriched --key c1\n  brooklet why enriched --record orders:0:17",
		Args:    takes(1, 1),
	}
	flags := cmd.Flags()
	flags.StringVar(&question.Key, "key", "", "explain the records that have this `key`, or are joined on it")
	flags.Func("record", "explain the record at `topic:partition:offset`", func(text string) error {
		place, err := joiner.ParsePlace(text)
		question.Record = &place
		return err
	})
	flags.BoolVar(&question.All, "all", false, "list every recent record, in place of the summary")
	sampleFlags(flags, &question.Recent, &question.Search, "2000000")
	serverFlag(cmd)
	format := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := dialServer(cmd)
		if err != nil {
			return err
		}
		answer, err := client.Why(cmd.Context(), args[0], question)
		if err != nil {
			return err
		}
		if *format == render.Table {
			_, err := io.WriteString(cmd.OutOrStdout(), render.Text(answer.String()))
			return err
		}
		for _, report := range answer {
			for _, note := range report.Notes {
				cmd.PrintErrln("Note:", render.Line(note))
			}
		}
		columns := []string{"cause", "message", "query", "input", "count", "topic", "partition", "offset", "time", "key", "outcome", "rows"}
		return render.Output{To: cmd.OutOrStdout(), Format: *format}.Print(columns, answerRows(answer))
	}
	return cmd
}

func sampleFlags(flags *pflag.FlagSet, recent, search *int, defaultSearch string) {
	flags.IntVar(recent, "recent", 0, "look at the newest `N` records of each topic (default 10000)")
	flags.IntVar(search, "search", 0, fmt.Sprintf("search up to `N` older records of each topic for their keys; -1 for none (default %s)", defaultSearch))
}

// answerRows has a row for each listed record, or else for each cause with its newest example; and one for each finding.
func answerRows(answer joiner.Answer) (rows [][]any) {
	for _, report := range answer {
		add := func(r joiner.Explained, count int) {
			rows = append(rows, []any{r.Cause, r.Message, report.Query, r.Input, count, r.Topic, r.Partition, r.Offset, r.Time, r.Key, r.Outcome, rawRows(r.Rows)})
		}
		for _, record := range report.Records {
			add(record, 1)
		}
		for _, cause := range report.Causes {
			if len(report.Records) == 0 {
				add(cause.Examples[len(cause.Examples)-1], cause.Count)
			}
		}
		for _, finding := range report.Findings {
			rows = append(rows, append([]any{finding.Cause, finding.Message, report.Query}, make([]any, 9)...))
		}
	}
	return rows
}

func rawRows(texts []string) []json.RawMessage {
	rows := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		rows[i] = json.RawMessage(text)
	}
	return rows
}
