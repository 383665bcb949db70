package kafka

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
)

// queryFile names a durable query's file in the data directory.
func queryFile(id string) string {
	// Other names may not suit the file system, or differ only in a case that it ignores.
	if len(id) > 200 || strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
		id = fmt.Sprintf("%x", sha256.Sum256([]byte(id)))
	}
	return "queries/" + id + ".db"
}

// Purge deletes the file and the internal topics of a durable query that is not running.
func (rt *Runtime) Purge(ctx context.Context, id string) error {
	var fileErr error
	if dir := rt.config.Dir; dir != nil {
		fileErr = dir.Remove(queryFile(id))
	}
	metadata, err := rt.Admin().Metadata(kadm.WithAuthorizedOps(ctx)) // which kadm does not answer from its cache
	if err != nil {
		return errors.Join(fileErr, fmt.Errorf("list the internal topics of query %s: %w", id, err))
	}
	own, err := regexp.Compile("^" + regexp.QuoteMeta(rt.config.TopicPrefix+id) + `-(\d+-[a-z]+|changelog)$`)
	if err != nil {
		return errors.Join(fileErr, err)
	}
	topics := slices.DeleteFunc(metadata.Topics.Names(), func(name string) bool { return !own.MatchString(name) })
	return errors.Join(fileErr, rt.deleteTopics(ctx, topics))
}
