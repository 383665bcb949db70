// Package console serves the web console: its pages, which are embedded, and the routes that they call.
package console

import (
	"context"
	"embed"
	"io/fs"
	"net/http"

	"github.com/brooklet-dev/brooklet/appliance"
)

//go:embed web
var web embed.FS

// NewHandler returns the console of an appliance. It is an appliance.Config's Console.
func NewHandler(context.Context, *appliance.Appliance) http.Handler {
	pages, _ := fs.Sub(web, "web")
	return http.FileServerFS(pages)
}
