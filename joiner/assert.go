package joiner

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

// assertInterval is how often an ASSERT that does not hold yet is tried again.
const assertInterval = 100 * time.Millisecond

func (r *request) assertTopic(ctx context.Context, st *syntax.AssertTopic) (Reply, error) {
	name, wanted := st.Topic.Name, map[string]int{}
	for _, property := range st.With {
		n, err := strconv.Atoi(property.Value.Text)
		switch key := property.Name.Name; {
		case st.NotExists:
		case key != "PARTITIONS" && key != "REPLICAS":
			return nil, diag.At(property.Name.Span, "ASSERT TOPIC cannot check %s", key).Hint("it takes PARTITIONS and REPLICAS")
		case err != nil:
			return nil, diag.At(property.Value.Span, "%s must be a whole number", key)
		default:
			wanted[key] = n
		}
	}
	return TopicAssertion{name, !st.NotExists}, r.await(ctx, st.Timeout, topicAssertTimeout, func(ctx context.Context) (string, error) {
		topic, err := r.topics.ask(ctx, name)
		if problem := existence("the topic "+name, topic != nil, st.NotExists); problem != "" || topic == nil {
			return problem, err
		}
		delete(r.topics.known, name) // an earlier statement may have found it missing
		if n, ok := wanted["PARTITIONS"]; ok && n != topic.Partitions {
			return fmt.Sprintf("the topic %s has %d partitions, not %d", name, topic.Partitions, n), nil
		}
		if n, ok := wanted["REPLICAS"]; ok && n != topic.Replicas {
			return fmt.Sprintf("the topic %s has %d replicas, not %d", name, topic.Replicas, n), nil
		}
		return "", nil
	})
}

func (r *request) assertSchema(ctx context.Context, st *syntax.AssertSchema) (Reply, error) {
	if r.schemas == nil {
		return nil, refuse("ASSERT SCHEMA needs a schema registry, and none is set").Hint("turn on the built-in one, or give --registry-url")
	}
	assertion, what := SchemaAssertion{Subject: st.Subject.Name, Exists: !st.NotExists}, "a schema"
	if st.ID != nil {
		assertion.ID = int(st.ID.Int)
		what += fmt.Sprintf(" with the id %d", assertion.ID)
	}
	if assertion.Subject != "" {
		what += " under the subject " + assertion.Subject
	}
	return assertion, r.await(ctx, st.Timeout, schemaAssertWait, func(ctx context.Context) (string, error) {
		found, err := r.hasSchema(ctx, assertion.Subject, st.ID)
		if err != nil {
			return "", classed{Unavailable, fmt.Errorf("ask the schema registry: %w", err)}
		}
		return existence(what, found, st.NotExists), nil
	})
}

// hasSchema looks for a subject, for an id, or for that id among that subject's versions.
func (r *request) hasSchema(ctx context.Context, subject string, id *syntax.Literal) (bool, error) {
	if subject == "" {
		_, err := r.schemas.SchemaByID(ctx, int(id.Int))
		return err == nil, unlessNotFound(err)
	}
	latest, err := r.schemas.SchemaByVersion(ctx, subject, latestVersion)
	if err != nil || id == nil {
		return err == nil, unlessNotFound(err)
	}
	for version := latest.Version; version > 0; version-- {
		schema, err := r.schemas.SchemaByVersion(ctx, subject, version)
		if err == nil && int64(schema.ID) == id.Int || unlessNotFound(err) != nil {
			return err == nil, err
		}
	}
	return false, nil
}

func unlessNotFound(err error) error {
	if refusal, ok := errors.AsType[*sr.ResponseError](err); ok && refusal.StatusCode == http.StatusNotFound {
		return nil
	}
	return err
}

// existence says what is wrong with a thing's being there or not, if anything is.
func existence(what string, exists, mustNotExist bool) string {
	switch {
	case exists && mustNotExist:
		return what + " exists"
	case !exists && !mustNotExist:
		return what + " does not exist"
	}
	return ""
}

// await repeats check until it names no problem, or the time is up. A trial waits for nothing.
func (r *request) await(ctx context.Context, timeout *syntax.Duration, property string, check func(context.Context) (problem string, err error)) error {
	if r.isTrial() {
		return nil
	}
	millis := int64(countSetting(r.settings(), property))
	if timeout != nil {
		millis = timeout.Millis()
	}
	start := time.Now()
	return retry.Until(ctx, assertInterval, func() (bool, error) {
		if r.engine.ctx.Err() != nil {
			return false, ErrClosed
		}
		ctx, cancel := r.bounded(ctx)
		defer cancel()
		problem, err := check(ctx)
		if err == nil && problem != "" && time.Since(start).Milliseconds() >= millis {
			err = classed{AssertionFailed, refuse("%s", problem).Hint("the statement waited %d ms; TIMEOUT sets how long", millis)}
		}
		return problem == "", err
	})
}
