package cli

import (
	"cmp"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// logOptions say how a server writes its log to stderr.
type logOptions struct {
	level, format string
}

func (o *logOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.level, "log-level", "", "`level` of the log on stderr: debug, info, warn or error (default warn, and info on a real cluster)")
	flags.StringVar(&o.format, "log-format", "text", "`form` of the log: text or json")
}

func (o *logOptions) json() bool { return strings.EqualFold(o.format, "json") }

// open returns the logger. A log in JSON also takes in the command's other messages, so that every line parses.
func (o *logOptions) open(cmd *cobra.Command, realCluster bool) (*slog.Logger, error) {
	usual := "warn"
	if realCluster {
		usual = "info" // who leads, and what is being restored
	}
	var level slog.Level
	if level.UnmarshalText([]byte(cmp.Or(o.level, usual))) != nil {
		return nil, usageError("--log-level is %q: write debug, info, warn or error", o.level)
	}
	stderr, options := cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}
	switch {
	case o.json():
		cmd.SetErr(slog.NewLogLogger(slog.NewJSONHandler(stderr, nil), slog.LevelInfo).Writer())
		return slog.New(slog.NewJSONHandler(stderr, options)), nil
	case o.format == "" || strings.EqualFold(o.format, "text"):
		return slog.New(slog.NewTextHandler(stderr, options)), nil
	}
	return nil, usageError("--log-format is %q: write text or json", o.format)
}
