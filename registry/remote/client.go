// Package remote talks to any registry that has Confluent's HTTP interface. Every request has a
// time limit, and no error repeats a password.
package remote

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
)

// RequestTimeout bounds each request.
const RequestTimeout = 30 * time.Second

const checkTimeout = 8 * time.Second

// Client speaks in the types of package registry, which, unlike those of sr, keep all
// of a rule set. Its refusals are of type *registry.Error.
type Client struct {
	// Client is the serde.Schemas of this registry.
	Client *sr.Client
	hosts  string // for messages: without credentials
}

// New returns a client for one URL, or several with commas between them. A URL may hold
// a user and password, and a path such as /contexts/staging. It makes no request.
func New(urls string, opts ...sr.ClientOpt) (*Client, error) {
	defaults := []sr.ClientOpt{sr.UserAgent("brooklet"), sr.HTTPClient(&http.Client{Timeout: RequestTimeout})}
	var hosts []string
	for text := range strings.SplitSeq(urls, ",") {
		if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
			text = "http://" + text
		}
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			// The text may hold a password, so it is not repeated.
			return nil, errors.New("the registry's URL is not valid: write it as http://HOST:8081, or https://USER:PASSWORD@HOST with %-escapes in the password")
		}
		if u.User != nil {
			password, _ := u.User.Password()
			defaults, u.User = append(defaults, sr.BasicAuth(u.User.Username(), password)), nil
		}
		hosts = append(hosts, u.String())
	}
	client, err := sr.NewClient(append(append(defaults, sr.URLs(hosts...)), opts...)...)
	return &Client{Client: client, hosts: strings.Join(hosts, ", ")}, err
}

// do sends a request. query lists names and values in turn.
func (c *Client) do(ctx context.Context, method, path string, body, into any, query ...string) error {
	if len(query) > 0 {
		values := url.Values{}
		for i := 0; i < len(query); i += 2 {
			values.Set(query[i], query[i+1])
		}
		ctx = sr.WithParams(ctx, sr.RawParams(values))
	}
	err := c.Client.Do(ctx, method, path, body, into)
	refusal, answered := errors.AsType[*sr.ResponseError](err)
	unsent, unreachable := errors.AsType[*url.Error](err)
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("the certificate of the schema registry at %s is not trusted: give that of its authority with --registry-ca", c.hosts)
	case unreachable:
		return fmt.Errorf("the schema registry at %s does not answer: %w\nStart one with `brooklet serve`, or give --registry-url", c.hosts, unsent.Err)
	case !answered:
		return fmt.Errorf("%s does not answer as a schema registry does: %w", c.hosts, err)
	case refusal.StatusCode == http.StatusUnauthorized:
		return &registry.Error{Code: http.StatusUnauthorized, Message: c.hosts + " wants a valid user and password: give --registry-user and BROOKLET_REGISTRY_PASSWORD"}
	case refusal.ErrorCode == 0:
		return &registry.Error{Code: registry.Code(refusal.StatusCode),
			Message: fmt.Sprintf("%s answered %s %s with HTTP status %d: check that it is a schema registry", c.hosts, method, path, refusal.StatusCode)}
	}
	return &registry.Error{Code: registry.Code(refusal.ErrorCode), Message: refusal.Error()}
}

// Check returns an error unless a registry answers soon and accepts the credentials.
func (c *Client) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	err := c.do(ctx, http.MethodGet, "/subjects", nil, new([]string), "limit", "1")
	if registry.CodeOf(err).Status() == http.StatusForbidden {
		return nil // the user may still have rights on single subjects
	}
	return err
}

func notFound(err error) bool { return registry.CodeOf(err).Status() == http.StatusNotFound }

// under returns the path of a subject below a route. The empty subject is the route itself.
func under(route, subject string) string {
	if subject == "." || subject == ".." {
		subject = registry.Qualify("", subject) // as a segment of its own, it would be cleaned away
	}
	return strings.TrimSuffix(route+"/"+url.PathEscape(subject), "/")
}

func versionPath(subject string, version int) string {
	if version == registry.Latest {
		return under("/subjects", subject) + "/versions/latest"
	}
	return under("/subjects", subject) + "/versions/" + strconv.Itoa(version)
}

// Subjects lists the subjects of all contexts.
func (c *Client) Subjects(ctx context.Context, deleted bool) (subjects []string, err error) {
	err = c.do(ctx, http.MethodGet, "/subjects", nil, &subjects, "deleted", strconv.FormatBool(deleted))
	return subjects, err
}

// Versions lists the versions of a subject.
func (c *Client) Versions(ctx context.Context, subject string, deleted bool) (versions []int, err error) {
	err = c.do(ctx, http.MethodGet, under("/subjects", subject)+"/versions", nil, &versions, "deleted", strconv.FormatBool(deleted))
	return versions, err
}

// Version returns one version of a subject, or its latest.
func (c *Client) Version(ctx context.Context, subject string, version int, deleted bool) (entry registry.Entry, err error) {
	err = c.do(ctx, http.MethodGet, versionPath(subject, version), nil, &entry, "deleted", strconv.FormatBool(deleted))
	entry.Type = cmp.Or(entry.Type, format.Avro)
	return entry, err
}

// ByID returns a schema of the default context.
func (c *Client) ByID(ctx context.Context, id int) (entry registry.Entry, err error) {
	err = c.do(ctx, http.MethodGet, "/schemas/ids/"+strconv.Itoa(id), nil, &entry)
	entry.ID, entry.Type = id, cmp.Or(entry.Type, format.Avro)
	return entry, err
}

// Register adds a schema to a subject, and returns the version that holds it. From a
// brooklet, a refusal for incompatibility comes with its Verdict.
func (c *Client) Register(ctx context.Context, subject string, req registry.Request) (entry registry.Entry, err error) {
	path, normalize := under("/subjects", subject), strconv.FormatBool(req.Normalize)
	err = c.do(ctx, http.MethodPost, path+"/versions", req, &entry, "normalize", normalize)
	if refusal, ok := errors.AsType[*registry.Error](err); ok && refusal.Code.Status() == http.StatusConflict {
		var reply struct{ Explanation *registry.Verdict }
		if c.do(ctx, http.MethodPost, "/compatibility"+path+"/versions", req, &reply, "normalize", normalize, "explain", "true") == nil &&
			reply.Explanation != nil && !reply.Explanation.Compatible() {
			refusal.Verdict = reply.Explanation
		}
	}
	if err == nil && entry.Version == 0 { // older registries answer with the id alone
		err = c.do(ctx, http.MethodPost, path, req, &entry, "normalize", normalize)
	}
	entry.Subject = subject
	return entry, err
}

// DeleteSubject deletes a subject, and returns its versions.
func (c *Client) DeleteSubject(ctx context.Context, subject string, permanent bool) (versions []int, err error) {
	err = c.do(ctx, http.MethodDelete, under("/subjects", subject), nil, &versions, "permanent", strconv.FormatBool(permanent))
	return versions, err
}

// DeleteVersion deletes a version, and returns its number.
func (c *Client) DeleteVersion(ctx context.Context, subject string, version int, permanent bool) (number int, err error) {
	err = c.do(ctx, http.MethodDelete, versionPath(subject, version), nil, &number, "permanent", strconv.FormatBool(permanent))
	return number, err
}

// Config returns the config of a subject, a context or, for "", the registry. With
// inherited, it returns what holds there even if nothing is set there.
func (c *Client) Config(ctx context.Context, subject string, inherited bool) (config registry.Config, err error) {
	err = c.do(ctx, http.MethodGet, under("/config", subject), nil, &config, "defaultToGlobal", strconv.FormatBool(inherited))
	return config, err
}

// UpdateConfig sets the fields that config sets.
func (c *Client) UpdateConfig(ctx context.Context, subject string, config registry.Config) error {
	body := struct {
		registry.Config
		Compatibility registry.Level `json:"compatibility,omitempty"`
	}{config, config.Level}
	body.Level = ""
	return c.do(ctx, http.MethodPut, under("/config", subject), body, new(json.RawMessage))
}

// DeleteConfig makes a subject inherit its config again.
func (c *Client) DeleteConfig(ctx context.Context, subject string) error {
	return c.do(ctx, http.MethodDelete, under("/config", subject), nil, new(json.RawMessage))
}

type modeBody struct {
	Mode registry.Mode `json:"mode"`
}

// mode returns the mode that is set on a subject or context, or "".
func (c *Client) mode(ctx context.Context, subject string) (registry.Mode, error) {
	var body modeBody
	if err := c.do(ctx, http.MethodGet, under("/mode", subject), nil, &body); !notFound(err) {
		return body.Mode, err
	}
	return "", nil
}

// setMode removes the mode if it is "".
func (c *Client) setMode(ctx context.Context, subject string, mode registry.Mode) error {
	if mode == "" {
		return c.do(ctx, http.MethodDelete, under("/mode", subject), nil, new(json.RawMessage))
	}
	return c.do(ctx, http.MethodPut, under("/mode", subject), modeBody{mode}, new(json.RawMessage), "force", "true")
}
