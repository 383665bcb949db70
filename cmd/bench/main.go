// Command bench measures brooklet beside its peers, in one run, and prints the ratios.
//
// It checks every output that it times. `make bench` builds the binary, starts Apache Kafka
// and runs it; BENCH passes it flags, as in make bench BENCH='-only joins -runs 3'.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"text/tabwriter"
)

// options are the command line.
type options struct {
	binary    string
	kafka     string
	classpath string
	only      *regexp.Regexp
	runs      int
	scale     float64
	tryStores bool
}

// suite is a group of measurements. It prints its own table.
type suite struct {
	name string
	run  func(context.Context, options) error
}

func suites() []suite {
	return []suite{
		{"fixtures", benchFixtures},
		{"interfaces", benchInterfaces},
		{"joins", benchJoins},
		{"registry", benchRegistry},
		{"restore", benchRestore},
		{"server", benchServer},
		{"shapes", benchShapes},
		{"state", benchState},
	}
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "bin/brooklet", "the brooklet to measure")
	flag.StringVar(&o.kafka, "kafka", "", "an Apache Kafka broker; without one, only the embedded broker is measured")
	flag.StringVar(&o.classpath, "classpath", "", "the jars of Kafka Streams; without them, that peer is left out")
	flag.IntVar(&o.runs, "runs", 1, "the number of runs; the median counts")
	flag.Float64Var(&o.scale, "scale", 1, "multiplies the number of records")
	flag.BoolVar(&o.tryStores, "try-stores", false, "run Kafka Streams on both of its stores, also where the faster one is known")
	only := flag.String("only", "", "a regular expression for the names of what to measure, such as joins/kafka/.*avro")
	copyTopics := flag.String("copy", "", "act as the copy loop, from this topic to the one in the first argument")
	bare := flag.String("bare", "", "act as the bare HTTP handler on this address, which replies with the first argument")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	var err error
	if *copyTopics != "" {
		err = copyLoop(ctx, o.kafka, *copyTopics, flag.Arg(0))
	} else if *bare != "" {
		err = serveBare(*bare, []byte(flag.Arg(0)))
	} else if o.only, err = regexp.Compile(*only); err == nil {
		err = runSuites(ctx, o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runSuites(ctx context.Context, o options) error {
	for _, s := range suites() {
		if err := s.run(ctx, o); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

// wants reports whether -only lets a measurement run. Its name starts with its suite's.
func (o options) wants(name string) bool { return o.only.MatchString(name) }

func (o options) scaled(count int) int { return max(1, int(float64(count)*o.scale)) }

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

// median returns the middle one of some results, by a figure.
func median[T any](results []T, figure func(T) float64) T {
	slices.SortFunc(results, func(a, b T) int { return cmp.Compare(figure(a), figure(b)) })
	return results[len(results)/2]
}
