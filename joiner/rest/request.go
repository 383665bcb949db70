package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner"
)

const (
	mediaJSON      = "application/json"
	mediaV1        = "application/vnd.ksql.v1+json"
	mediaDelimited = "application/vnd.ksqlapi.delimited.v1"
	mediaProtobuf  = "application/vnd.ksql.v1+protobuf"
)

// MaxBodyBytes limits a request's body, and each line sent to /inserts-stream.
const MaxBodyBytes = 16 << 20

// maxFirstLine limits origin.line, which an error message's excerpt is padded to.
const maxFirstLine = 10_000_000

// request is the body of /ksql and /query, or with the other names, of /query-stream.
type request struct {
	KSQL              string            `json:"ksql"`
	StreamsProperties map[string]scalar `json:"streamsProperties,omitempty"`
	SQL               string            `json:"sql,omitempty"`
	Properties        map[string]scalar `json:"properties,omitempty"`
	SessionVariables  map[string]scalar `json:"sessionVariables,omitempty"`
	// Origin is brooklet's own: where the text stands in the client's file, for error messages.
	Origin origin `json:"origin,omitzero"`
}

type origin struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// scalar is a JSON string, number or boolean, as text.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, (*string)(s))
	case '{', '[':
		return errors.New("a property or a variable is a string, a number or a boolean")
	}
	*s = scalar(data)
	return nil
}

// readStatements reads a request whose SQL is in the named field, and opens its session.
func (h *handler) readStatements(w http.ResponseWriter, r *http.Request, field string) (*joiner.Session, joiner.Script, error) {
	var body request
	if err := readJSON(w, r, &body); err != nil {
		return nil, joiner.Script{}, err
	}
	text, properties := body.KSQL, body.StreamsProperties
	if field == "sql" {
		text, properties = body.SQL, body.Properties
	}
	script := joiner.Script{Name: body.Origin.File, Text: text, FirstLine: min(body.Origin.Line, maxFirstLine)}
	if strings.TrimSpace(text) == "" {
		return nil, script, errorf(codeBadRequest, `the request has no SQL: send {"%s": "…;"} to %s`, field, r.URL.Path)
	}
	session := h.engine.NewSession()
	for name, value := range properties {
		if err := session.Set(name, string(value)); err != nil {
			return nil, script, err
		}
	}
	for name, value := range body.SessionVariables {
		if err := session.Define(name, string(value)); err != nil {
			return nil, script, err
		}
	}
	return session, script, nil
}

func readJSON(w http.ResponseWriter, r *http.Request, into any) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errorf(codeTooLarge, "the request is larger than %d MiB: send the statements in several requests", MaxBodyBytes>>20)
	}
	if err == nil {
		err = json.Unmarshal(withoutBOM(body), into)
	}
	if err != nil {
		return errorf(codeBadRequest, "the request is not the JSON object that %s takes: %v", r.URL.Path, err)
	}
	return nil
}

func withoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\ufeff")) }

func writeJSON(w http.ResponseWriter, status int, media string, body any) {
	w.Header().Set("Content-Type", media)
	w.WriteHeader(status)
	_, _ = w.Write(marshal(body)) // fails only when the client has gone
}

// marshal encodes one of this package's own types, which cannot fail.
func marshal(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // types such as ARRAY<STRING> stay legible
	_ = encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n"))
}

// negotiate returns the offer that the Accept header likes best. The first offer is the default.
func negotiate(r *http.Request, offers ...string) (string, error) {
	accept := strings.Join(r.Header.Values("Accept"), ",")
	if accept == "" {
		return offers[0], nil
	}
	best, bestQuality := "", 0.0
	for item := range strings.SplitSeq(accept, ",") {
		media, parameters, _ := mime.ParseMediaType(item) // a malformed item matches nothing
		quality, err := strconv.ParseFloat(parameters["q"], 64)
		if err != nil {
			quality = 1
		}
		for _, offer := range offers {
			if (media == offer || media == "*/*" || media == "application/*") && quality > bestQuality {
				best, bestQuality = offer, quality
			}
		}
	}
	if best == "" {
		return "", errorf(codeNotAcceptable, "%s cannot answer in %s: accept one of %s", r.URL.Path, accept, strings.Join(offers, ", "))
	}
	return best, nil
}
