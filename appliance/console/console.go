// Package console serves the web console: its pages, which are embedded, and the routes that they call.
//
// It reaches Kafka through a client and the registry through its HTTP interface, so it is the
// same on a real cluster. No reply grows with a topic's size or rate: a page asks for a few
// records at a time, and a running query's rows are thinned before they are sent.
// The routes serve these pages alone, and are not promised to users.
package console

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

//go:embed web
var web embed.FS

// policy lets a page load nothing but the console's own files. Without trusted types, a script
// cannot turn text into markup even by mistake.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

type console struct {
	ctx       context.Context // ends when the appliance closes
	appliance *appliance.Appliance
	codecs    *serde.Codecs
	admin     func() (*kadm.Client, error)
	mux       *http.ServeMux
}

// NewHandler returns the console of an appliance. It is an appliance.Config's Console.
func NewHandler(ctx context.Context, a *appliance.Appliance) http.Handler {
	c := &console{ctx: ctx, appliance: a, codecs: a.NewCodecs(), mux: http.NewServeMux()}
	c.admin = sync.OnceValues(c.newAdmin)
	pages, _ := fs.Sub(web, "web") // the folder is embedded, so it is there
	c.mux.Handle("/", http.FileServerFS(pages))
	c.route("GET /api/info", c.info)
	for _, addRoutes := range []func(){
		c.topicRoutes,
		c.schemaRoutes,
		c.sqlRoutes,
		c.joinRoutes,
		c.connectorRoutes,
	} {
		addRoutes()
	}
	return c
}

func (c *console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-cache")
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	r = r.WithContext(ctx)
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	c.mux.ServeHTTP(w, r)
}

func (c *console) info(*http.Request) (any, error) {
	return object{"brokers": orEmpty(c.appliance.Brokers()), "connect": c.appliance.HasConnect()}, nil
}
