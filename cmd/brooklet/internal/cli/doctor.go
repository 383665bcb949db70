package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/storage/words"
)

type doctorOptions struct {
	checkup joiner.Checkup
	files   []string
	// named says which of --server and --brokers the command line has; either wins over the other's variable.
	namedServer, namedBrokers bool
	format                    *render.Format
}

func newDoctorCommand() *cobra.Command {
	var o doctorOptions
	cmd := &cobra.Command{
		Use:   "doctor {TOPIC… | -f FILE.sql}",
		Short: "Say what is wrong with topics, before ksqlDB joins them",
		Long: "Say what ksqlDB would make of topics or of a SQL file, from a sample of the records: partition\n" +
			"counts, partitioners, key formats, null keys, undecodable values, timestamps and the match rate.\n\n" +
			"It only reads, and joins no group, so it is safe on a production cluster. It exits with 1 on a problem.",
		Example: "  brooklet doctor orders customers\n  brooklet doctor --brokers kafka:9092 --registry-url http://registry:8081 -f pipeline.sql",
		Args: func(cmd *cobra.Command, _ []string) error {
			o.namedServer, o.namedBrokers = cmd.Flags().Changed("server"), cmd.Flags().Changed("brokers")
			return nil
		},
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.files, "file", "f", nil, "examine the sources and queries of this `file`, or with - standard input; may be repeated")
	defineFlag(flags, &o.checkup.Variables)
	sampleFlags(flags, &o.checkup.Recent, &o.checkup.Search, "500000")
	kafkaFlags(flags)
	registryFlag(flags)
	serverFlag(cmd)
	flags.Lookup("server").Usage, flags.Lookup("server").DefValue = "have the brooklet at this `URL` examine its own cluster, in place of --brokers", ""
	o.format = outputFlag(cmd)
	return cmd
}

func (o *doctorOptions) run(cmd *cobra.Command, topics []string) error {
	switch {
	case len(topics)+len(o.files) == 0:
		return usageError("name the topics to examine, or a SQL file with -f")
	case o.namedServer && o.namedBrokers:
		return usageError("give --server or --brokers, not both")
	}
	o.checkup.Topics = topics
	for _, path := range o.files {
		script, err := sqlInput{path: path}.read(cmd.InOrStdin())
		if err != nil {
			return err
		}
		o.checkup.Scripts = append(o.checkup.Scripts, script)
	}
	findings, err := o.examine(cmd)
	if err != nil {
		return err
	}
	if err := o.print(cmd.OutOrStdout(), findings); err != nil {
		return err
	}
	problems := 0
	for _, finding := range findings {
		if finding.Problem {
			problems++
		}
	}
	if cmd.PrintErrln(words.Count(problems, "problem") + " found."); problems > 0 {
		return errReported
	}
	return nil
}

func (o *doctorOptions) examine(cmd *cobra.Command) (findings []joiner.Diagnosis, err error) {
	if o.namedServer || cmd.Flags().Changed("server") && !cmd.Flags().Changed("brokers") {
		client, err := dialServer(cmd)
		if err != nil {
			return nil, err
		}
		return client.Doctor(cmd.Context(), o.checkup)
	}
	schemas, err := dialSchemas(cmd)
	if err != nil {
		return nil, err
	}
	err = withKafka(cmd, func(c cluster) error {
		engine, err := joiner.New(joiner.Config{
			ClientOptions: append(c.options, kgo.DisableClientMetrics()), Schemas: schemas, Languages: append(languages(), avro.Language{}),
		})
		if err != nil {
			return err
		}
		defer engine.Close()
		findings, err = engine.Doctor(cmd.Context(), o.checkup)
		return err
	})
	return findings, err
}

func (o *doctorOptions) print(out io.Writer, findings []joiner.Diagnosis) error {
	if *o.format != render.Table {
		rows := make([][]any, len(findings))
		for i, f := range findings {
			rows[i] = []any{f.Cause, f.Message, f.Subject, f.Problem}
		}
		return render.Output{To: out, Format: *o.format}.Print([]string{"cause", "message", "subject", "problem"}, rows)
	}
	var text strings.Builder
	for i, f := range findings {
		if i == 0 || f.Subject != findings[i-1].Subject {
			fmt.Fprintln(&text, f.Subject)
		}
		message := strings.ReplaceAll(f.Message, "\n", "\n    ")
		if f.Problem {
			fmt.Fprintf(&text, "  PROBLEM %s: %s\n", f.Cause, message)
		} else {
			fmt.Fprintf(&text, "  %s: %s\n", f.Cause, message)
		}
	}
	_, err := io.WriteString(out, render.Text(text.String()))
	return err
}
