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

func (rt *Runtime) removeFiles(name string) error {
	dir := rt.config.Dir
	if dir == nil {
		return nil
	}
	return errors.Join(dir.Remove(journalOf(queryFile(name))), dir.Remove(queryFile(name)))
}

// Purge deletes the files and the internal topics of durable queries that are not running, by their storage names.
func (rt *Runtime) Purge(ctx context.Context, names ...string) error {
	var fileErr error
	for _, name := range names {
		fileErr = errors.Join(fileErr, rt.removeFiles(name))
	}
	metadata, err := rt.Admin().Metadata(kadm.WithAuthorizedOps(ctx)) // which kadm does not answer from its cache
	if err != nil {
		return errors.Join(fileErr, fmt.Errorf("list the internal topics: %w", err))
	}
	suffix := regexp.MustCompile(`-(\d+-[a-z]+|changelog)$`)
	topics := slices.DeleteFunc(metadata.Topics.Names(), func(topic string) bool {
		rest, internal := strings.CutPrefix(topic, rt.config.TopicPrefix)
		return !internal || !slices.ContainsFunc(names, func(name string) bool {
			own, ok := strings.CutPrefix(rest, name)
			return ok && own != "" && suffix.FindString(own) == own
		})
	})
	return errors.Join(fileErr, rt.deleteTopics(ctx, topics))
}
