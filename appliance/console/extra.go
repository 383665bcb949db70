package console

import (
	"context"
	"net/http"

	"github.com/brooklet-dev/brooklet/appliance"
)

// Routes answer a page with JSON, by pattern. The page shows an error's text as it is.
type Routes map[string]func(*http.Request) (any, error)

// NewHandlerWith is NewHandler with routes that only the program can answer: those of the
// Lessons page, which runs the program's own commands.
func NewHandlerWith(ctx context.Context, a *appliance.Appliance, routes Routes) http.Handler {
	c := NewHandler(ctx, a).(*console)
	for pattern, answer := range routes {
		c.route(pattern, answer)
	}
	return c
}
