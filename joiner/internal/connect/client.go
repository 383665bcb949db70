// Package connect calls the HTTP interface of a Kafka Connect worker.
//
// Nothing that it returns holds a connector's secret settings: not its configuration, not a
// task's trace, and not an error.
package connect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

// Client calls one worker. It is safe for concurrent use.
type Client struct{ base *url.URL }

// New returns a client for a worker's URL, which may hold a user and a password.
func New(address string) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the Kafka Connect URL must look like http://127.0.0.1:8083")
	}
	return &Client{base}, nil
}

// String returns the worker's URL without its password.
func (c *Client) String() string { return c.base.Redacted() }

// Connector is a connector with its state.
type Connector struct {
	Name   string
	Type   string // source or sink
	Config map[string]string
	Status Status
	Tasks  []Status
}

// Status is the state of a connector or of one task. Trace says why it has failed.
type Status struct {
	ID     int    `json:"id"`
	State  string `json:"state"`
	Worker string `json:"worker_id"`
	Trace  string `json:"trace,omitempty"`
}

// Plugin is a connector class that the worker has.
type Plugin struct{ Class, Type, Version string }

// Refusal is a worker's answer that is not a success.
type Refusal struct {
	Status  int
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// info and status are the worker's two documents about a connector.
type info struct {
	Name, Type string
	Config     map[string]string
}

type status struct {
	Connector Status
	Tasks     []Status
}

func newConnector(i info, s status) Connector {
	secrets := hide(i.Config)
	s.Connector.Trace = syntax.Hide(s.Connector.Trace, secrets)
	for n := range s.Tasks {
		s.Tasks[n].Trace = syntax.Hide(s.Tasks[n].Trace, secrets)
	}
	return Connector{i.Name, i.Type, i.Config, s.Connector, s.Tasks}
}

// hide replaces the secret settings, and returns them.
func hide(config map[string]string) (secrets []string) {
	for name, value := range config {
		if syntax.LooksSecret(name) || syntax.LooksSecret(value) {
			secrets, config[name] = append(secrets, value), syntax.Hidden
		}
	}
	return secrets
}

// List returns all connectors, by name.
func (c *Client) List(ctx context.Context) ([]Connector, error) {
	var all map[string]struct {
		Info   info
		Status status
	}
	err := c.call(ctx, http.MethodGet, "/connectors?expand=info&expand=status", nil, &all)
	connectors := make([]Connector, 0, len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		connectors = append(connectors, newConnector(all[name].Info, all[name].Status))
	}
	return connectors, err
}

// Topics returns the topics that a connector has used.
func (c *Client) Topics(ctx context.Context, name string) ([]string, error) {
	var used map[string]struct{ Topics []string }
	err := c.call(ctx, http.MethodGet, pathOf(name)+"/topics", nil, &used)
	slices.Sort(used[name].Topics)
	return used[name].Topics, err
}

// Create starts a connector.
func (c *Client) Create(ctx context.Context, name string, config map[string]string) (Connector, error) {
	var created info
	err := c.call(ctx, http.MethodPost, "/connectors", map[string]any{"name": name, "config": config}, &created)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		refusal.Message = syntax.Hide(refusal.Message, hide(maps.Clone(config)))
	}
	return newConnector(created, status{}), err
}

// Delete stops and removes a connector.
func (c *Client) Delete(ctx context.Context, name string) error {
	return c.call(ctx, http.MethodDelete, pathOf(name), nil, nil)
}

// Plugins returns the connector classes that the worker has.
func (c *Client) Plugins(ctx context.Context) (plugins []Plugin, err error) {
	err = c.call(ctx, http.MethodGet, "/connector-plugins", nil, &plugins)
	return plugins, err
}

func pathOf(name string) string { return "/connectors/" + url.PathEscape(name) }

const (
	maxReplyBytes = 32 << 20
	rebalanceWait = 100 * time.Millisecond
)

// call repeats a request while the worker is starting or rebalancing, which is when it is not ready for one.
func (c *Client) call(ctx context.Context, method, path string, body, reply any) error {
	return retry.While(ctx, rebalanceWait, func() (bool, error) {
		err := c.once(ctx, method, path, body, reply)
		refusal, refused := errors.AsType[*Refusal](err)
		return refused && busy(refusal), err
	})
}

// busy tells a rebalance from "the connector already exists", which has the same status.
func busy(r *Refusal) bool {
	return r.Status == http.StatusServiceUnavailable || r.Status == http.StatusConflict && !strings.Contains(r.Message, "already exists")
}

func (c *Client) once(ctx context.Context, method, path string, body, reply any) error {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.base.String(), "/")+path, &content)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true // statements are rare, and an idle connection would outlive the engine
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes))
	if response.StatusCode >= 300 {
		refusal := &Refusal{Message: response.Status}
		_ = decoder.Decode(refusal) // a proxy's page leaves the status line as the message
		refusal.Status = response.StatusCode
		return refusal
	}
	if reply == nil {
		return nil
	}
	if err := decoder.Decode(reply); err != nil {
		return &Refusal{response.StatusCode, fmt.Sprintf("%s does not answer as Kafka Connect does: %v", c, err)}
	}
	return nil
}
