package rest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// Client talks to a brooklet or ksqlDB server. It keeps the properties and variables that
// the server forgets between requests. It is not safe for concurrent use.
type Client struct {
	joiner.Settings
	server *url.URL
	http   *http.Client
}

// NewClient returns a client of the server at an address such as http://localhost:8088,
// which may hold a user and a password. A nil httpClient means the default one.
func NewClient(address string, httpClient *http.Client) (*Client, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	server, err := url.Parse(address)
	if err != nil || server.Host == "" || server.Scheme != "http" && server.Scheme != "https" {
		return nil, errors.New("the server's address must look like http://localhost:8088")
	}
	return &Client{server: server, http: cmp.Or(httpClient, http.DefaultClient)}, nil
}

// Info asks the server what it is.
func (c *Client) Info(ctx context.Context) (Info, error) {
	var reply infoReply
	err := c.call(ctx, http.MethodGet, "/info", nil, &reply)
	return reply.Info, err
}

// Execute runs statements as one request, and remembers what they SET and DEFINE.
// The server's refusal is an *Error.
func (c *Client) Execute(ctx context.Context, script joiner.Script) (Entities, error) {
	var entities Entities
	if err := c.call(ctx, http.MethodPost, "/ksql", c.body(script), &entities); err != nil {
		return nil, err
	}
	return entities, c.Follow(script)
}

func (c *Client) body(script joiner.Script) []byte {
	scalars := func(texts map[string]string) map[string]scalar {
		converted := map[string]scalar{}
		for name, text := range texts {
			converted[name] = scalar(text)
		}
		return converted
	}
	return marshal(request{
		KSQL: script.SQL(), Origin: origin{script.Name, script.Line()},
		StreamsProperties: scalars(c.Properties()), SessionVariables: scalars(c.Variables()),
	})
}

func (c *Client) call(ctx context.Context, method, path string, body []byte, reply any) error {
	response, err := c.send(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
		return fmt.Errorf("%s did not answer as a SQL server does; check its port: %w", c.server.Redacted(), err)
	}
	return nil
}

// send returns a response whose status is 200.
func (c *Client) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.server.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", mediaV1)
	request.Header.Set("Accept", mediaV1)
	response, err := c.http.Do(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	failure := new(Error)
	if json.NewDecoder(io.LimitReader(response.Body, MaxBodyBytes)).Decode(failure) != nil || failure.Message == "" {
		failure = errorf(response.StatusCode*100, "%s answered %s", request.URL.Redacted(), response.Status)
	}
	return nil, failure
}

// Rows is a query's reply as it arrives.
type Rows struct {
	ID      string
	Columns []Column
	// Print is set for a PRINT, which has no columns: each row is a Line.
	Print bool
	// Final is the server's closing message, if it has sent one.
	Final string

	body     io.Closer
	lines    *bufio.Reader
	elements *json.Decoder
}

// Column is a column of a reply.
type Column struct {
	Name, Type string
	Key        bool
}

// Row is a row of a reply.
type Row struct {
	Values    []json.RawMessage `json:"columns"`
	Tombstone bool              `json:"tombstone"`
	Line      string            `json:"-"`
}

type element struct {
	Header       *v1Header `json:"header"`
	Row          *Row      `json:"row"`
	FinalMessage string    `json:"finalMessage"`
	ErrorMessage *Error    `json:"errorMessage"`
}

// Query starts a SELECT or a PRINT. It runs until its end, until ctx ends, or until Close.
func (c *Client) Query(ctx context.Context, script joiner.Script) (*Rows, error) {
	response, err := c.send(ctx, http.MethodPost, "/query", c.body(script))
	if err != nil {
		return nil, err
	}
	rows := &Rows{body: response.Body, Print: strings.HasPrefix(response.Header.Get("Content-Type"), "text/")}
	if rows.Print {
		rows.lines = bufio.NewReader(response.Body)
		return rows, nil
	}
	rows.elements = json.NewDecoder(response.Body)
	if err := rows.readHeader(); err != nil {
		rows.Close()
		return nil, fmt.Errorf("read the query's header: %w", err)
	}
	return rows, nil
}

func (r *Rows) readHeader() error {
	var first element
	if _, err := r.elements.Token(); err != nil {
		return err
	}
	if err := r.elements.Decode(&first); err != nil || first.Header == nil {
		return cmp.Or(err, errors.New("the reply begins with something else"))
	}
	columns, err := syntax.ParseColumns(first.Header.Schema)
	r.ID, r.Columns = first.Header.QueryID, lists.Map(columns, func(c *syntax.ColumnDef) Column {
		return Column{c.Name.Name, syntax.Format(c.Type), c.Constraint == syntax.Key}
	})
	return err
}

// Next waits for a row. It returns io.EOF at the end, and an *Error if the query failed.
func (r *Rows) Next() (Row, error) {
	if r.Print {
		line, err := r.lines.ReadString('\n')
		return Row{Line: strings.TrimSuffix(line, "\n")}, err
	}
	for r.elements.More() {
		var next element
		switch err := r.elements.Decode(&next); {
		case err != nil:
			return Row{}, cutShort(err)
		case next.ErrorMessage != nil:
			return Row{}, next.ErrorMessage
		case next.Row != nil:
			return *next.Row, nil
		}
		r.Final = next.FinalMessage
	}
	if _, err := r.elements.Token(); err != nil { // the closing bracket
		return Row{}, cutShort(err)
	}
	return Row{}, io.EOF
}

// cutShort keeps a broken reply from passing for a whole one.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("the reply broke off: %w", err)
}

// Close ends the query.
func (r *Rows) Close() { r.body.Close() }
