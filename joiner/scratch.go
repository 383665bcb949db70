package joiner

import (
	"context"
	"math"
	"net/http"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/registry/serde"
)

// latestVersion stands for the newest version of a subject.
const latestVersion = -1

// scratchSchemas is the registry as a trial sees it: reads go through, and writes stay here.
type scratchSchemas struct {
	serde.Schemas
	latest  map[string]sr.SubjectSchema
	byID    map[int]sr.Schema
	deleted map[string]bool
	nextID  int
}

func newScratchSchemas(real serde.Schemas) *scratchSchemas {
	// The ids count down from the top, so as not to meet the registry's own.
	return &scratchSchemas{real, map[string]sr.SubjectSchema{}, map[int]sr.Schema{}, map[string]bool{}, math.MaxInt32}
}

func (s *scratchSchemas) RegisterSchema(_ context.Context, subject string, schema sr.Schema, _, _ int) (int, error) {
	s.nextID--
	s.latest[subject] = sr.SubjectSchema{Subject: subject, ID: s.nextID, Schema: schema}
	s.byID[s.nextID] = schema
	return s.nextID, nil
}

func (s *scratchSchemas) SchemaByID(ctx context.Context, id int) (sr.Schema, error) {
	if schema, ok := s.byID[id]; ok {
		return schema, nil
	}
	return s.Schemas.SchemaByID(ctx, id)
}

func (s *scratchSchemas) SchemaByVersion(ctx context.Context, subject string, version int) (sr.SubjectSchema, error) {
	if schema, ok := s.latest[subject]; ok && version == latestVersion {
		return schema, nil
	}
	if s.deleted[subject] {
		return sr.SubjectSchema{}, &sr.ResponseError{StatusCode: http.StatusNotFound, ErrorCode: sr.ErrSubjectNotFound.Code}
	}
	return s.Schemas.SchemaByVersion(ctx, subject, version)
}

func (s *scratchSchemas) CheckCompatibility(ctx context.Context, subject string, version int, schema sr.Schema) (sr.CheckCompatibilityResult, error) {
	if s.deleted[subject] {
		return sr.CheckCompatibilityResult{Is: true}, nil
	}
	return s.Schemas.CheckCompatibility(ctx, subject, version, schema)
}

func (s *scratchSchemas) DeleteSubject(_ context.Context, subject string, _ sr.DeleteHow) ([]int, error) {
	delete(s.latest, subject)
	s.deleted[subject] = true
	return nil, nil
}
