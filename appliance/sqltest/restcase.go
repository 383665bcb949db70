package sqltest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
)

const (
	mediaV1       = "application/vnd.ksql.v1+json"
	mediaProtobuf = "application/vnd.ksql.v1+protobuf"
)

// restCase sends statements over HTTP, with records on real partitions, and checks the replies.
type restCase struct{ *testCase }

// restRun is the state of one run of a restCase.
type restRun struct {
	restCase
	*bench
	client    *http.Client
	responses []map[string]any
	last      bool // the request under way holds the last statement
}

// httpError is a server's refusal.
type httpError struct {
	Status        int    `json:"-"`
	Type          string `json:"@type"`
	Message       string
	StatementText string
	Unsupported   bool
}

func (e *httpError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message) }

func (e *httpError) Is(target error) bool { return e.Unsupported && target == errUnsupported }

func (c restCase) run(ctx context.Context, t *trial) error {
	if len(t.Brokers) > 0 {
		return fmt.Errorf("REST cases are %w on a real cluster, whose topics they could change: run them without brokers", errUnsupported)
	}
	config := appliance.Config{DefaultPartitions: casePartitions, Properties: map[string]string{
		"auto.offset.reset": "earliest", "ksql.query.push.v2.enabled": "true",
	}}
	return t.onBench(ctx, config, func(b *bench) error {
		r := &restRun{restCase: c, bench: b, client: &http.Client{Transport: new(http.Transport)}}
		defer r.client.CloseIdleConnections()
		if err := b.prepare(ctx, c.Topics); err != nil {
			return err
		}
		err := r.send(ctx)
		switch {
		case c.ExpectedError != nil:
			return r.checkError(err)
		case err != nil:
			return err
		}
		return errors.Join(c.checkResponses(r.responses), r.checkOutputs(ctx))
	})
}

func (r *restRun) send(ctx context.Context) error {
	commands := slices.IndexFunc(r.Statements, func(s string) bool { return strings.HasPrefix(s, "SELECT ") })
	if commands < 0 {
		commands = len(r.Statements)
	}
	if r.last = commands == len(r.Statements); commands > 0 {
		entities, err := r.call(ctx, "/ksql", mediaV1, strings.Join(r.Statements[:commands], "\n"), nil)
		if err != nil {
			return err
		}
		for _, entity := range entities {
			r.responses = append(r.responses, map[string]any{"admin": entity})
		}
	}
	var onceRunning func(context.Context) error
	if r.InputConditions.WaitForActivePushQuery {
		onceRunning = r.produceInputs
	} else if err := r.produceInputs(ctx); err != nil {
		return err
	}
	queries := r.Statements[commands:]
	for i, query := range queries {
		r.last = i == len(queries)-1
		elements, err := r.call(ctx, "/query", mediaV1, query, onceRunning)
		if err != nil {
			return err
		}
		r.responses, onceRunning = append(r.responses, map[string]any{"query": elements}), nil
	}
	if !r.TestPullWithProtoFormat {
		return nil
	}
	for _, query := range queries {
		elements, err := r.call(ctx, "/query-stream", mediaProtobuf, query, nil)
		if err != nil {
			return err
		}
		r.responses = append(r.responses, map[string]any{"queryProto": elements})
	}
	return nil
}

// call posts SQL and returns the elements of the reply. onceRunning, if set, is called between the reply's head and its body.
func (r *restRun) call(ctx context.Context, path, media, sql string, onceRunning func(context.Context) error) ([]any, error) {
	fields := map[string]any{"ksql": sql, "streamsProperties": r.settings()}
	if path == "/query-stream" {
		fields = map[string]any{"sql": sql, "properties": r.settings()}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.KsqlURL()+path, strings.NewReader(showJSON(fields)))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {media}, "Content-Type": {"application/json"}}
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		failure := &httpError{Status: response.StatusCode}
		if err := json.NewDecoder(response.Body).Decode(failure); err != nil {
			return nil, fmt.Errorf("%s answered %s, and not with an error in JSON: %w", path, response.Status, err)
		}
		return nil, failure
	}
	if onceRunning != nil {
		if err := onceRunning(ctx); err != nil {
			return nil, err
		}
	}
	var elements []any
	body, err := io.ReadAll(response.Body)
	if err == nil {
		err = decodeJSON(body, &elements)
	}
	if err != nil {
		return nil, fmt.Errorf("read the reply to %s: %w\nit began: %.2000s", sql, err, bytes.TrimSpace(body))
	}
	return elements, nil
}

// produceInputs writes the inputs in order. Wherever the topic changes, it first lets the queries catch up.
func (r *restRun) produceInputs(ctx context.Context) error {
	for inputs := r.Inputs; len(inputs) > 0; {
		c, err := r.codecOn(inputs[0].Topic)
		if err != nil {
			return fmt.Errorf("an input cannot be written: %w", err)
		}
		var records []*kgo.Record
		for ; len(inputs) > 0 && inputs[0].Topic == c.source.Topic; inputs = inputs[1:] {
			encoded, err := c.encode(ctx, inputs[0])
			if err != nil {
				return err
			}
			records = append(records, encoded)
		}
		if err := r.produce(ctx, c.source, records...); err != nil {
			return err
		}
		if err := r.settle(ctx); err != nil {
			return err
		}
	}
	return r.settle(ctx)
}

func (r *restRun) checkError(err error) error {
	if err == nil {
		return errors.New("the last statement should have been refused, but all were accepted")
	}
	failure, ok := errors.AsType[*httpError](err)
	if !ok || failure.Unsupported || failure.Status >= http.StatusInternalServerError {
		return err
	}
	expected, lastStatement := r.ExpectedError, strings.TrimSpace(r.Statements[len(r.Statements)-1])
	aboutLast := strings.Contains(failure.StatementText, lastStatement)
	switch {
	case !r.last, failure.StatementText != "" && !aboutLast && !strings.Contains(lastStatement, failure.StatementText):
		return fmt.Errorf("the last statement should have been refused, but an earlier one was: %w", err)
	case expected.Status != 0 && expected.Status != failure.Status:
		return fmt.Errorf("the status should have been %d: %w", expected.Status, err)
	case strings.HasSuffix(expected.Type, "KsqlStatementErrorMessage") && (failure.Type != "statement_error" || !aboutLast):
		return fmt.Errorf("the reply should have been a statement_error with the statement's text, not a %s: %w", failure.Type, err)
	}
	return nil
}

func (r *restRun) checkOutputs(ctx context.Context) error {
	var problems []error
	for _, topic := range topicsOf(r.Outputs) {
		c, err := r.codecOn(topic)
		if err != nil {
			return fmt.Errorf("an output cannot be read: %w", err)
		}
		records, err := r.engine.Unread(ctx, topic, new(joiner.Cursor))
		if err != nil {
			return err
		}
		j := judge{source: c.source, skipHeaders: true, byPartition: true}
		problems = append(problems, j.checkTopic(ctx, c, onTopic(r.Outputs, topic), records))
	}
	return errors.Join(problems...)
}
