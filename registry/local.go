package registry

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/sr"
)

// Local has the methods of an *sr.Client that serde needs, answered without HTTP. Its
// refusals are *sr.ResponseError, as the client's are. It leaves out metadata and rules,
// which serde neither reads nor sends.
type Local struct {
	registry *Registry
}

// Local returns the registry as a serde.Schemas.
func (r *Registry) Local() Local { return Local{r} }

// SchemaByID returns a schema of the default context.
func (l Local) SchemaByID(_ context.Context, id int) (sr.Schema, error) {
	found, err := toClient(l.registry.ByID(id, ""))
	return found.Schema, err
}

// SchemaByGUID returns a schema of any context.
func (l Local) SchemaByGUID(_ context.Context, guid string) (sr.SubjectSchema, error) {
	return toClient(l.registry.ByGUID(guid))
}

// SchemaByVersion returns a live version, or for -1 the latest.
func (l Local) SchemaByVersion(_ context.Context, subject string, version int) (sr.SubjectSchema, error) {
	return toClient(l.registry.Version(subject, version, Live))
}

// RegisterSchema returns the schema's id. An id or a version of -1 leaves the choice to the registry.
func (l Local) RegisterSchema(_ context.Context, subject string, s sr.Schema, id, version int) (int, error) {
	entry, _, err := l.registry.Register(subject, Request{Schema: fromClient(s), ID: &id, Version: max(version, 0)})
	return entry.ID, ClientError(err)
}

// CheckCompatibility tests against a version, for -1 the latest, and for -2 all that the level names.
func (l Local) CheckCompatibility(_ context.Context, subject string, version int, s sr.Schema) (sr.CheckCompatibilityResult, error) {
	if version == -2 {
		version = 0
	}
	verdict, err := l.registry.Check(subject, version, Request{Schema: fromClient(s)})
	if err != nil {
		return sr.CheckCompatibilityResult{}, ClientError(err)
	}
	return sr.CheckCompatibilityResult{Is: verdict.Compatible(), Messages: verdict.Messages()}, nil
}

// DeleteSubject returns the versions that it deleted.
func (l Local) DeleteSubject(_ context.Context, subject string, how sr.DeleteHow) ([]int, error) {
	versions, err := l.registry.DeleteSubject(subject, how == sr.HardDelete)
	return versions, ClientError(err)
}

func fromClient(s sr.Schema) Schema {
	schema := Schema{Type: s.Type.String(), Text: s.Schema}
	for _, ref := range s.References {
		schema.References = append(schema.References, Reference(ref))
	}
	return schema
}

func toClient(entry Entry, err error) (sr.SubjectSchema, error) {
	if err != nil {
		return sr.SubjectSchema{}, ClientError(err)
	}
	found := sr.SubjectSchema{Subject: entry.Subject, Version: entry.Version, ID: entry.ID, GUID: entry.GUID.String()}
	found.Schema.Schema = entry.Text
	for _, ref := range entry.References {
		ref.Subject = ref.Target(entry.Subject).Subject
		found.References = append(found.References, sr.SchemaReference(ref))
	}
	err = found.Type.UnmarshalText([]byte(entry.Type))
	return found, err
}

// ClientError returns a refusal as an *sr.Client would.
func ClientError(err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return &sr.ResponseError{StatusCode: refusal.Code.Status(), ErrorCode: int(refusal.Code), Message: err.Error()}
	}
	return err
}
