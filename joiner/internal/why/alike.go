package why

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/brooklet-dev/brooklet/registry/serde"
)

// spelling is a key with all taken off that people overlook. Keys with one core look alike.
type spelling struct {
	text   string // as it is
	core   string
	layers []layer // what was taken off, outermost first
}

type layer uint8

const (
	schemaHeader layer = iota
	binaryNumber
	connectWrapper
	jsonObject
	structText
	quotes
	spaces
	numberForm
	letterCase
)

func (l layer) String() string {
	return [...]string{
		schemaHeader: "a schema's header", binaryNumber: "the type: a binary number against text, or another size",
		connectWrapper: `Connect's "schema" and "payload"`, jsonObject: "a struct around the key", structText: "Connect's text for a struct",
		quotes: "quotes", spaces: "spaces", numberForm: "the spelling of a number", letterCase: "letter case",
	}[l]
}

func (s spelling) hasHeader() bool { return slices.Contains(s.layers, schemaHeader) }

// speller reads bytes whose format may not be the declared one.
type speller struct {
	ctx    context.Context
	codecs *serde.Codecs
	known  map[int]bool // whether the registry had a schema id
	inVain int
}

// askedInVain bounds the look-ups for bytes that only seem to begin with a schema id, as a BIGINT does.
const askedInVain = 16

func newSpeller(ctx context.Context, codecs *serde.Codecs) *speller {
	return &speller{ctx: ctx, codecs: codecs, known: map[int]bool{}}
}

// guess is Codecs.Guess, but spares the registry.
func (s *speller) guess(data []byte) serde.Guess {
	id, _, _, _ := serde.SplitHeader(data)
	known, asked := s.known[id]
	switch {
	case id == 0 || known:
		return s.codecs.Guess(s.ctx, data)
	case asked || s.inVain == askedInVain:
		return serde.New(nil).Guess(s.ctx, data)
	}
	guess := s.codecs.Guess(s.ctx, data)
	if s.known[id] = serde.Format(guess.Format).UsesRegistry(); !s.known[id] {
		s.inVain++
	}
	return guess
}

// fields returns the members of a value, in whatever format that has names.
func (s *speller) fields(value []byte) map[string]json.RawMessage {
	fields := objectOf(s.guess(value).JSON)
	if payload, wrapped := payloadOf(fields); wrapped {
		return objectOf(payload)
	}
	return fields
}

// ofBytes spells a key that may be text, a binary number, or written with a schema.
func (s *speller) ofBytes(key []byte) spelling {
	if !slices.ContainsFunc(key, func(b byte) bool { return b < ' ' || b > '~' }) {
		return spell(string(key))
	}
	switch guess := s.guess(key); guess.Format {
	case string(serde.Avro), string(serde.Protobuf), string(serde.JSONSR):
		return spelling{string(key), spell(guess.Text).core, []layer{schemaHeader}}
	case "KAFKA_INT", "KAFKA_BIGINT", "KAFKA_DOUBLE":
		return spelling{string(key), spell(guess.Text).core, []layer{binaryNumber}}
	}
	return spell(string(key))
}

var (
	oneFieldStruct = regexp.MustCompile(`^Struct\{[^=,{}]+=([^=]*)\}$`)
	paddedNumber   = regexp.MustCompile(`^\+?0*(\d+)(\.0+)?$`)
)

func spell(text string) spelling {
	s := spelling{text: text, core: text}
	for range 6 { // no client wraps a key deeper
		inner, l := peel(s.core)
		if inner == s.core {
			break
		}
		s.core, s.layers = inner, append(s.layers, l)
	}
	return s
}

// peel takes off the outermost layer, if there is one.
func peel(text string) (string, layer) {
	trimmed := strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) })
	if trimmed != text || text == "" {
		return trimmed, spaces
	}
	switch first := text[0]; {
	case first == '{':
		fields := objectOf([]byte(text))
		if payload, wrapped := payloadOf(fields); wrapped {
			return string(payload), connectWrapper
		}
		for _, only := range fields {
			if len(fields) == 1 {
				return string(only), jsonObject
			}
		}
	case first == '"':
		var unquoted string
		if json.Unmarshal([]byte(text), &unquoted) == nil {
			return unquoted, quotes
		}
	case first == '\'' && len(text) > 1 && text[len(text)-1] == '\'':
		return text[1 : len(text)-1], quotes
	case first == 'S':
		if match := oneFieldStruct.FindStringSubmatch(text); match != nil {
			return match[1], structText
		}
	case first == '0' || first == '+' || strings.HasSuffix(text, ".0") || strings.HasSuffix(text, ".00"):
		if match := paddedNumber.FindStringSubmatch(text); match != nil {
			return match[1], numberForm
		}
	}
	return strings.ToLower(text), letterCase
}

// objectOf returns the members of a JSON object, or nil.
func objectOf(text []byte) (fields map[string]json.RawMessage) {
	if json.Unmarshal(text, &fields) != nil {
		return nil
	}
	return fields
}

// payloadOf takes off the wrapper that Connect's JsonConverter writes with schemas.enable=true.
func payloadOf(fields map[string]json.RawMessage) (payload json.RawMessage, wrapped bool) {
	return fields["payload"], len(fields) == 2 && fields["schema"] != nil && fields["payload"] != nil
}

// difference returns the weightiest layer that only one of two spellings has, and whether that is a.
func difference(a, b spelling) (l layer, inA bool) {
	for l := range letterCase + 1 {
		if inA, inB := slices.Contains(a.layers, l), slices.Contains(b.layers, l); inA != inB {
			return l, inA
		}
	}
	if len(a.layers) > 0 {
		return a.layers[len(a.layers)-1], true
	}
	return binaryNumber, false // the same text, read as different types
}
