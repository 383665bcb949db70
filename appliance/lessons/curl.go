package lessons

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/pflag"
)

// curl is as much of that program as a registry's routes need. It follows no redirect.
func curl(ctx context.Context, transport http.RoundTripper, args []string, out io.Writer) error {
	flags := pflag.NewFlagSet("curl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	method := flags.StringP("request", "X", "", "")
	data := flags.StringP("data", "d", "", "")
	headers := flags.StringArrayP("header", "H", nil, "")
	flags.BoolP("silent", "s", false, "")
	if flags.Parse(args) != nil || flags.NArg() != 1 {
		return errors.New("the lab's curl takes one URL, with -X METHOD, -H HEADER, -d DATA and -s")
	}
	url := flags.Arg(0)
	if !strings.Contains(url, "://") {
		url = "http://" + url
	}
	if *method == "" && flags.Changed("data") {
		*method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, *method, url, strings.NewReader(*data))
	if err != nil {
		return fmt.Errorf("curl: %w", err)
	}
	if flags.Changed("data") {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as the real one does
	}
	for _, header := range *headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("curl: %w", err)
	}
	defer response.Body.Close()
	_, err = io.Copy(out, response.Body)
	return err
}
