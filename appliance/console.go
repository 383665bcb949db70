package appliance

import (
	"context"
	"net/http"

	"github.com/brooklet-dev/brooklet/registry/serde"
)

func (a *Appliance) serveConsole() (err error) {
	if a.config.Console == nil || isOff(a.config.ConsoleAddr) {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	a.consoleURL, err = a.serve(Console, a.config.ConsoleAddr, func() http.Handler { return a.config.Console(ctx, a) })
	// Before the port closes, so that open pages do not hold it up.
	a.onClose(cancel)
	return err
}

// ConsoleURL returns the URL of the web console, or "" if there is none.
func (a *Appliance) ConsoleURL() string { return a.consoleURL }

// NewCodecs returns codecs for the appliance's registry and languages. They work with the engine off.
func (a *Appliance) NewCodecs() *serde.Codecs { return serde.New(a.schemas, a.config.Languages...) }

// HasConnect reports whether the engine has a Kafka Connect worker.
func (a *Appliance) HasConnect() bool { return a.engine != nil && a.config.ConnectURL != "" }
