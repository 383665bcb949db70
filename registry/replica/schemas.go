package replica

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/registry"
)

// Schemas is the serde.Schemas of an instance, whether it leads or follows. It never misses
// a schema that any instance has acknowledged, which would cost the engine a record.
type Schemas struct {
	replica *Replica
	local   registry.Local
}

// Schemas returns the registry as a serde.Schemas.
func (r *Replica) Schemas() Schemas { return Schemas{r, r.registry.Local()} }

// current reads after catching up with the topic.
func current[T any](ctx context.Context, s Schemas, read func() (T, error)) (result T, err error) {
	if err := s.replica.Sync(ctx); err != nil {
		return result, err
	}
	return read()
}

// immutable reads what cannot change, so that only a miss needs catching up.
func immutable[T any](ctx context.Context, s Schemas, read func() (T, error)) (T, error) {
	if result, err := read(); err == nil {
		return result, nil
	}
	return current(ctx, s, read)
}

// SchemaByID returns a schema of the default context.
func (s Schemas) SchemaByID(ctx context.Context, id int) (sr.Schema, error) {
	return immutable(ctx, s, func() (sr.Schema, error) { return s.local.SchemaByID(ctx, id) })
}

// SchemaByGUID returns a schema of any context.
func (s Schemas) SchemaByGUID(ctx context.Context, guid string) (sr.SubjectSchema, error) {
	return immutable(ctx, s, func() (sr.SubjectSchema, error) { return s.local.SchemaByGUID(ctx, guid) })
}

// SchemaByVersion returns a live version, or for -1 the latest.
func (s Schemas) SchemaByVersion(ctx context.Context, subject string, version int) (sr.SubjectSchema, error) {
	return current(ctx, s, func() (sr.SubjectSchema, error) { return s.local.SchemaByVersion(ctx, subject, version) })
}

// CheckCompatibility tests against a version, for -1 the latest, and for -2 all that the level names.
func (s Schemas) CheckCompatibility(ctx context.Context, subject string, version int, schema sr.Schema) (sr.CheckCompatibilityResult, error) {
	return current(ctx, s, func() (sr.CheckCompatibilityResult, error) {
		return s.local.CheckCompatibility(ctx, subject, version, schema)
	})
}

// RegisterSchema returns the schema's id. An id or a version of -1 leaves the choice to the registry.
func (s Schemas) RegisterSchema(ctx context.Context, subject string, schema sr.Schema, id, version int) (int, error) {
	body := struct {
		sr.Schema
		ID      int `json:"id"`
		Version int `json:"version"`
	}{schema, id, max(version, 0)}
	var reply struct{ ID int }
	err := s.replica.change(ctx, http.MethodPost, url.PathEscape(subject)+"/versions", registry.CompactJSON(body), &reply, func() (err error) {
		reply.ID, err = s.local.RegisterSchema(ctx, subject, schema, id, version)
		return err
	})
	return reply.ID, registry.ClientError(err)
}

// DeleteSubject returns the versions that it deleted.
func (s Schemas) DeleteSubject(ctx context.Context, subject string, how sr.DeleteHow) (versions []int, err error) {
	path := fmt.Sprintf("%s?permanent=%t", url.PathEscape(subject), how == sr.HardDelete)
	err = s.replica.change(ctx, http.MethodDelete, path, nil, &versions, func() (err error) {
		versions, err = s.local.DeleteSubject(ctx, subject, how)
		return err
	})
	return versions, registry.ClientError(err)
}

// Register adds a schema to a subject, here or at the leader, and returns the version that holds it.
func (r *Replica) Register(ctx context.Context, subject string, schema registry.Schema) (entry registry.Entry, err error) {
	err = r.change(ctx, http.MethodPost, url.PathEscape(subject)+"/versions", registry.CompactJSON(schema), &entry, func() (err error) {
		entry, _, err = r.registry.Register(subject, registry.Request{Schema: schema})
		return err
	})
	entry.Subject = subject
	return entry, err
}

// change makes a change below /subjects, here or at the leader.
func (r *Replica) change(ctx context.Context, method, path string, body []byte, into any, local func() error) error {
	request, err := http.NewRequestWithContext(ctx, method, "/subjects/"+path, nil)
	if err != nil {
		return err
	}
	if r.config.User != "" {
		request.SetBasicAuth(r.config.User, r.config.Password)
	}
	reply, err := r.Change(request, body, func() error {
		err := local()
		if refusal, ok := errors.AsType[*sr.ResponseError](err); ok {
			return &registry.Error{Code: registry.Code(refusal.ErrorCode), Message: refusal.Message}
		}
		return err
	})
	if err == nil && reply != nil {
		return json.Unmarshal(reply, into)
	}
	return err
}
