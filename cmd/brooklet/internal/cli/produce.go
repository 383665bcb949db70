package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/records"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/textfile"
)

// largeFileBytes is the size from which a file gets a progress bar.
const largeFileBytes = 4 << 20

type produceOptions struct {
	records.Producer
	input                  records.Input
	keyFormat, valueFormat records.Format
	encoding               string
}

func layouts() []string { return []string{"json", "jsonl", "csv", "text"} }

func newProduceCommand() *cobra.Command {
	var o produceOptions
	cmd := &cobra.Command{
		Use:   "produce TOPIC [FILE]",
		Short: "Write records from JSON, JSON Lines, CSV or text",
		Long: "Write a record for each entry of a file, or of standard input.\n\n" +
			"An entry is a value, or a whole record as \"consume --output json\" prints it. If the subject\n" +
			"TOPIC-value or TOPIC-key has a schema, its latest version encodes that part. Keys are placed\n" +
			"as Java's producer places them. The first bad line stops the run, which says what was written.\n\n" +
			"To query a file, create its stream or table first: the key and the cells then get their columns' types.",
		Example: "  brooklet produce orders orders.jsonl\n" +
			"  brooklet produce customers customers.csv --key id\n" +
			"  echo '{\"key\": \"a\", \"value\": {\"n\": 1}}' | brooklet produce events\n" +
			"  brooklet consume orders --output json | brooklet produce orders-copy",
		Args:              takes(1, 2),
		ValidArgsFunction: completing(topicNames),
		RunE:              o.run,
	}
	flags, formats := cmd.Flags(), strings.Join(records.Formats(), ", ")
	flags.StringVarP(&o.KeyField, "key", "k", "", "take each key from this `field` of the value (default: the key column of the topic's stream or table)")
	flags.StringSliceVar(&o.Omit, "omit", nil, "leave these `fields` out of each value")
	flags.Var(&o.keyFormat, "key-format", "how to write keys: "+formats)
	flags.Var(&o.valueFormat, "value-format", "how to write values, from the same list")
	flags.StringVar(&o.input.Layout, "layout", "", "read the input as this `kind`: json, jsonl, csv or text (default: by its name or first line)")
	flags.StringVar(&o.encoding, "encoding", "", "the input's `encoding`, such as euc-kr, if it is not UTF-8")
	flags.BoolVar(&o.input.DecimalComma, "decimal-comma", false, "read 12,5 in a CSV file as 12.5")
	flags.BoolVar(&o.Values, "values", false, "take each entry as a value, even if it looks like a whole record")
	flags.BoolVar(&o.Repartition, "repartition", false, "place whole records by key, not in the partitions that they name")
	flags.Int32Var(&o.Partitions, "partitions", 0, "give the topic `n` partitions, if it has to be created")
	flags.IntVar(&o.StartAt, "start-at", 0, "begin at line `n`, or in a JSON array at entry n")
	flags.BoolVar(&o.SkipBad, "skip-bad", false, "go on after a bad line")
	flags.BoolVar(&o.DryRun, "dry-run", false, "check every line, and write nothing")
	flags.String("server", defaultServer, "`URL` of the SQL server to ask how the topic is declared, or off")
	kafkaFlags(flags)
	registryFlag(flags)
	completeWith(cmd, "key-format", records.Formats()...)
	completeWith(cmd, "value-format", records.Formats()...)
	completeWith(cmd, "layout", layouts()...)
	return cmd
}

func (o *produceOptions) run(cmd *cobra.Command, args []string) error {
	if o.input.Layout = strings.ToLower(o.input.Layout); o.input.Layout != "" && !slices.Contains(layouts(), o.input.Layout) {
		return usageError("--layout is %q: write one of %s", o.input.Layout, strings.Join(layouts(), ", "))
	}
	o.Topic, o.Messages = args[0], cmd.ErrOrStderr()
	done, err := o.open(cmd, append(args, "-")[1])
	if err != nil {
		return err
	}
	defer done()
	ctx := cmd.Context()
	return withKafka(cmd, func(c cluster) error {
		schemas, err := dialSchemas(cmd)
		if err == nil {
			o.Key, o.Value, err = codecs(ctx, schemas, o.Topic, o.keyFormat, o.valueFormat)
		}
		if errors.Is(err, serde.ErrUnavailable) {
			return statusError{statusUnreachable, fmt.Errorf("%w\n  hint: check --registry-url, or set it to off if the topic has no schema", err)}
		}
		if err == nil {
			o.Declared, err = findDeclaration(cmd, c, o.Topic)
		}
		if err == nil {
			err = o.Run(ctx, c.options, o.input)
		}
		return err
	})
}

// open makes the input ready to read as UTF-8.
func (o *produceOptions) open(cmd *cobra.Command, path string) (done func(), err error) {
	if path == "-" {
		done = o.openStdin(cmd)
	} else if done, err = o.openFile(path); err != nil {
		return nil, err
	}
	if o.encoding == "" {
		o.input.Text = textfile.Reader(o.input.Text)
		return done, nil
	}
	encoding, err := htmlindex.Get(o.encoding)
	if err != nil {
		done()
		return nil, usageError("--encoding is %q: write a name such as euc-kr, shift_jis or windows-1252", o.encoding)
	}
	o.input.Text = textfile.Reader(encoding.NewDecoder().Reader(o.input.Text))
	return done, nil
}

// openStdin reads through a pipe, which unlike a terminal can be closed while a read waits.
func (o *produceOptions) openStdin(cmd *cobra.Command) (done func()) {
	if cmd.InOrStdin() == os.Stdin && term.IsTerminal(int(os.Stdin.Fd())) {
		cmd.PrintErrln("Type a record on each line. End with Ctrl-D.")
	}
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, cmd.InOrStdin())
		writer.CloseWithError(err)
	}()
	context.AfterFunc(cmd.Context(), func() { writer.CloseWithError(context.Canceled) })
	o.input.Name, o.input.Text = "stdin", reader
	return func() { reader.Close() }
}

func (o *produceOptions) openFile(path string) (done func(), err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	o.input.Name, o.input.Text = path, file
	info, err := file.Stat()
	if err != nil || info.Size() < largeFileBytes || render.Width(o.Messages) == 0 {
		return func() { file.Close() }, nil
	}
	bar := progressbar.NewOptions64(info.Size(), progressbar.OptionSetWriter(o.Messages), progressbar.OptionShowBytes(true),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	o.input.Text, o.Messages = io.TeeReader(file, bar), aboveBar{o.Messages, bar}
	return func() {
		file.Close()
		_ = bar.Clear() // it is only a picture
	}, nil
}

// aboveBar writes lines where a progress bar was. The bar draws itself again below them.
type aboveBar struct {
	to  io.Writer
	bar *progressbar.ProgressBar
}

func (a aboveBar) Write(line []byte) (int, error) {
	_ = a.bar.Clear()
	return a.to.Write(line)
}
