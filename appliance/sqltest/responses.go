package sqltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/protobuf"
)

// checkResponses compares a REST case's expected responses with the actual ones, by position.
func (c restCase) checkResponses(actual []map[string]any) error {
	if len(actual) < len(c.Responses) {
		return fmt.Errorf("there are %d responses, not %d: %s", len(actual), len(c.Responses), showJSON(actual))
	}
	for i, response := range c.Responses {
		var m replyMatcher
		if i < len(c.Statements) {
			m.statement = c.Statements[i]
		}
		for kind, expected := range response {
			got, ok := actual[i][kind]
			var err error
			switch {
			case !ok, kind == "admin" && !m.contains(expected, got):
				err = fmt.Errorf("expected %s\n  actual   %s", showJSON(response), showJSON(actual[i]))
			case kind != "admin":
				elements, _ := expected.([]any)
				err = m.checkQuery(elements, got.([]any), c.OutputConditions.VerifyOrder)
			}
			if err != nil {
				return fmt.Errorf("response %d differs\n  %w", i+1, err)
			}
		}
	}
	return nil
}

type replyMatcher struct {
	statement string                         // what {STATEMENT} stands for
	message   protoreflect.MessageDescriptor // of the rows, in a Protobuf reply
}

func field(value any, name string) any {
	object, _ := value.(map[string]any)
	return object[name]
}

func (m replyMatcher) checkQuery(expected, actual []any, ordered bool) (err error) {
	if len(actual) > 0 {
		if schema, ok := field(field(actual[0], "header"), "protoSchema").(string); ok {
			if m.message, err = firstMessage(schema); err != nil {
				return fmt.Errorf("the reply's protoSchema: %w", err)
			}
		}
	}
	missing, unexpected := unmatched(expected, actual, m.contains)
	if len(missing)+len(unexpected) > 0 {
		return errors.New("in its elements" + listing("missing", allShown(missing)) + listing("unexpected", allShown(unexpected)))
	}
	for i := range expected {
		isRow := field(expected[i], "row") != nil
		if (ordered || !isRow) && !m.contains(expected[i], actual[i]) {
			return errors.New("in the order of its elements" + listing("they are", allShown(actual)))
		}
	}
	return nil
}

func allShown(values []any) []string {
	lines := make([]string, len(values))
	for i, value := range values {
		lines[i] = showJSON(value)
	}
	return lines
}

// contains reports whether actual has all that expected has. An object may have more fields, but not one in an array.
func (m replyMatcher) contains(expected, actual any) bool {
	switch expected := expected.(type) {
	case map[string]any:
		object, ok := actual.(map[string]any)
		for name, value := range expected {
			if name, isPrefix := strings.CutSuffix(name, "|starts_with"); isPrefix {
				text, isText := object[name].(string)
				ok = ok && isText && strings.HasPrefix(text, fmt.Sprint(value))
			} else {
				got, present := object[name]
				ok = ok && present && m.contains(value, got)
			}
		}
		return ok
	case string:
		if payload, ok := field(actual, "protobufBytes").(string); ok && m.message != nil {
			return m.sameMessage(expected, payload)
		}
		return strings.ReplaceAll(expected, "{STATEMENT}", m.statement) == actual
	}
	return equalJSON(expected, actual)
}

// equalJSON compares two trees exactly, but for the order of fields.
func equalJSON(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equalJSON)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equalJSON)
	case json.Number:
		b, ok := b.(json.Number)
		return ok && sameDecimal(string(a), string(b))
	}
	return a == b
}

func (m replyMatcher) sameMessage(text, payload string) bool {
	expected, actual := dynamicpb.NewMessage(m.message), dynamicpb.NewMessage(m.message)
	data, err := base64.StdEncoding.DecodeString(payload)
	return err == nil && proto.Unmarshal(data, actual) == nil &&
		prototext.Unmarshal([]byte(text), expected) == nil && proto.Equal(expected, actual)
}

func firstMessage(text string) (protoreflect.MessageDescriptor, error) {
	schema, err := protobuf.New().Parse(format.Source{Text: text}, format.ParseOptions{})
	if err != nil {
		return nil, err
	}
	serialized, err := schema.Render("serialized")
	if err != nil {
		return nil, err
	}
	data, err := base64.StdEncoding.DecodeString(serialized)
	descriptor := new(descriptorpb.FileDescriptorProto)
	if err = errors.Join(err, proto.Unmarshal(data, descriptor)); err != nil {
		return nil, err
	}
	descriptor.Name = new("reply.proto")
	file, err := protodesc.FileOptions{AllowUnresolvable: true}.New(descriptor, protoregistry.GlobalFiles)
	if err != nil {
		return nil, err
	}
	if file.Messages().Len() == 0 {
		return nil, errors.New("it has no message")
	}
	return file.Messages().Get(0), nil
}
