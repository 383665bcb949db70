package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry"
)

// body returns the request's JSON text.
func (c *call) body() ([]byte, error) {
	if c.text != nil {
		return c.text, nil
	}
	if sent := c.request.Header.Get("Content-Type"); sent != "" && sent != mediaV1 && sent != mediaJSON {
		if name, _, _ := mime.ParseMediaType(sent); name != mediaV1 && name != mediaAny && name != mediaJSON && name != mediaBytes {
			return nil, statusError(http.StatusUnsupportedMediaType, "The body is marked as %s. Send the header 'Content-Type: %s'.", sent, mediaV1)
		}
	}
	size := c.request.ContentLength
	if size > MaxBodyBytes {
		return nil, &http.MaxBytesError{Limit: MaxBodyBytes}
	}
	body := bytes.NewBuffer(make([]byte, 0, min(max(size, 0), 64<<10)+bytes.MinRead))
	if _, err := body.ReadFrom(http.MaxBytesReader(c.ResponseWriter, c.request.Body, MaxBodyBytes)); err != nil {
		return nil, fmt.Errorf("read the body: %w", err)
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(body.Bytes(), []byte("\ufeff")))
	if len(text) == 0 {
		return nil, statusError(http.StatusUnprocessableEntity, "The request has no body. Send a JSON object.")
	}
	if !utf8.Valid(text) {
		return nil, statusError(http.StatusBadRequest, "The body is not UTF-8 text. Save or send it as UTF-8.")
	}
	c.text = text
	return text, nil
}

func (c *call) decode(into any) error {
	body, err := c.body()
	if err != nil {
		return err
	}
	return explainJSON(json.Unmarshal(body, into))
}

// explainJSON turns a decoder's error into one that the sender can act on.
func explainJSON(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return statusError(http.StatusBadRequest, `The body is not JSON: %v, at byte %d. Within a string, write each " as \" and each line break as \n.`, err, syntax.Offset)
	}
	mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return statusError(http.StatusBadRequest, "The body cannot be read: %v.", err)
	case mistyped.Field == "":
		return statusError(http.StatusBadRequest, "The body is a JSON %s. Send an object.", mistyped.Value)
	case strings.HasSuffix("."+mistyped.Field, ".schema"):
		return statusError(http.StatusBadRequest, `"schema" is a JSON %s. Send the schema's text as one string, as in {"schema": "{\"type\": \"string\"}"}.`, mistyped.Value)
	}
	return statusError(http.StatusBadRequest, "The field %s cannot be a JSON %s.", mistyped.Field, mistyped.Value)
}

// schemaRequest reads the body of a registration, a look-up or a compatibility test.
func (c *call) schemaRequest() (registry.Request, error) {
	var body struct {
		registry.Request
		TagsToAdd    []json.RawMessage `json:"schemaTagsToAdd"`
		TagsToRemove []json.RawMessage `json:"schemaTagsToRemove"`
		Propagate    bool              `json:"propagateSchemaTags"`
	}
	sent, err := c.body()
	if err != nil {
		return body.Request, err
	}
	text, rest := cutSchema(sent)
	if body.Text = text; string(rest) != "{}" {
		if err := json.Unmarshal(rest, &body); err != nil {
			return body.Request, explainJSON(err)
		}
	}
	if len(body.TagsToAdd)+len(body.TagsToRemove) > 0 || body.Propagate {
		return body.Request, &registry.Error{Code: registry.InvalidSchema,
			Message: "This registry does not edit the tags within a schema. Write them into its text, or into metadata.tags."}
	}
	body.Normalize, body.Force = c.flag("normalize"), c.flag("force")
	return body.Request, nil
}

// cutSchema takes the schema's text out of a body, since jx reads a long string several
// times faster than encoding/json. It leaves a malformed body whole, for the latter to explain.
func cutSchema(body []byte) (text string, rest []byte) {
	var others jx.Encoder
	others.ObjStart()
	d := jx.DecodeBytes(body)
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) (err error) {
		if string(key) == "schema" && d.Next() == jx.String {
			text, err = d.Str()
			return err
		}
		others.FieldStart(string(key))
		value, err := d.Raw()
		others.Raw(value)
		return err
	})
	if err != nil || d.Skip() != io.EOF {
		return "", body
	}
	others.ObjEnd()
	return text, others.Bytes()
}
