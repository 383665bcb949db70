package rest

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/julienschmidt/httprouter"

	"github.com/brooklet-dev/brooklet/registry"
)

const (
	mediaV1    = "application/vnd.schemaregistry.v1+json"
	mediaAny   = "application/vnd.schemaregistry+json"
	mediaJSON  = "application/json"
	mediaBytes = "application/octet-stream"
)

// call is one request and its reply.
type call struct {
	http.ResponseWriter
	request   *http.Request
	replyType string
	context   string // from a /contexts/{context} prefix
	params    httprouter.Params
	query     url.Values
	text      []byte     // the body, once it has been read
	entry     entryReply // the reply, if it is one entry
}

// calls spares each request its largest allocation, which costs most when the heap is large.
var calls = sync.Pool{New: func() any { return new(call) }}

// replyType returns the best of our media types that accept allows, or "".
func replyType(accept string) string {
	if accept == "" {
		return mediaV1
	}
	best, bestRank := "", 0
	for item := range strings.SplitSeq(accept, ",") {
		name, _, _ := strings.Cut(item, ";")
		offered, rank := strings.ToLower(strings.TrimSpace(name)), 0
		switch offered {
		case mediaV1:
			return mediaV1
		case mediaAny:
			rank = 3
		case mediaJSON:
			rank = 2
		case "*/*", "application/*":
			offered, rank = mediaV1, 1
		}
		if rank > bestRank {
			best, bestRank = offered, rank
		}
	}
	return best
}

// qualify puts a subject, or a prefix of subjects, into the context that the path began with.
func (c *call) qualify(subject string) string {
	if c.context == "" {
		return subject
	}
	return registry.Qualify(c.context, subject)
}

func (c *call) param(name string) string { return unescape(c.params.ByName(name)) }

func (c *call) subject() string { return c.qualify(c.param("subject")) }

func (c *call) version() (int, error) {
	text := c.param("version")
	if strings.EqualFold(text, "latest") {
		return registry.Latest, nil
	}
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil || number < 1 && number != registry.Latest {
		return 0, &registry.Error{Code: registry.InvalidVersion, Message: fmt.Sprintf(
			`The specified version '%s' is not a valid version id. Allowed values are between [1, 2^31-1] and the string "latest"`, text)}
	}
	return int(number), nil
}

// id returns the path's schema id, and the subject that says in which context it lies.
func (c *call) id() (id int, subject string, err error) {
	number, err := strconv.ParseInt(c.param("id"), 10, 32)
	if err != nil {
		return 0, "", statusError(http.StatusNotFound, "'%s' is not a schema id: give a number below 2^31.", c.param("id"))
	}
	return int(number), c.qualify(c.query.Get("subject")), nil
}

func (c *call) flag(name string) bool { return strings.EqualFold(c.query.Get(name), "true") }

func (c *call) visibility() registry.Visibility {
	if c.flag("deleted") {
		return registry.All
	}
	return registry.Live
}

// listVisibility is for the listings that also know deletedOnly.
func (c *call) listVisibility() registry.Visibility {
	if c.flag("deletedOnly") {
		return registry.DeletedOnly
	}
	return c.visibility()
}

// The most items in one page.
const (
	unbounded     = 1<<31 - 1
	maxSchemaPage = 1000
)

func (c *call) paging(maximum int) (offset, limit int, err error) {
	number := func(name string) int {
		text := c.query.Get(name)
		n, failure := strconv.ParseInt(text, 10, 32)
		if failure != nil && text != "" {
			err = statusError(http.StatusBadRequest, "%s is '%s': give a number below 2^31.", name, text)
		}
		return int(n)
	}
	offset, limit = max(number("offset"), 0), number("limit")
	if limit <= 0 || limit > maximum {
		limit = maximum
	}
	return offset, limit, err
}

// page returns the part of a list that the call asks for. It is never nil, which would be written as null.
func page[T any](c *call, list []T, maximum int) (any, error) {
	offset, limit, err := c.paging(maximum)
	if offset >= len(list) {
		return []T{}, err
	}
	return list[offset:][:min(limit, len(list)-offset)], err
}
