// Package connection turns the settings that Kafka users already have into a connection to
// a real cluster and registry, and says what is wrong when one cannot be made.
//
// Settings have the names of Java's client.properties or of librdkafka's files. No error
// of this package holds a password.
package connection

import (
	"fmt"
	"strings"

	"github.com/magiconair/properties"

	"github.com/brooklet-dev/brooklet/storage/textfile"
)

// Properties are client settings by their lower-case names. Those that do not concern a connection are ignored.
type Properties map[string]string

// ReadProperties reads a file such as client.properties.
func ReadProperties(path string) (Properties, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	// The library ends a continued line at the LF of a CRLF.
	parsed, err := loader.LoadBytes([]byte(strings.ReplaceAll(string(text), "\r\n", "\n")))
	if err != nil {
		return nil, fmt.Errorf(`%s: %w; write a backslash as \\`, path, err)
	}
	p := Properties{}
	for _, name := range parsed.Keys() {
		value, _ := parsed.Get(name)
		p[strings.ToLower(name)] = strings.TrimSpace(value)
	}
	return p, nil
}

// ReadPassword reads a file that holds a password, and perhaps a line break after it.
func ReadPassword(path string) (string, error) {
	text, err := textfile.Read(path)
	return strings.TrimRight(string(text), "\r\n"), err
}

// first returns the value of the first of the names that has one.
func (p Properties) first(names ...string) string {
	for _, name := range names {
		if p[name] != "" {
			return p[name]
		}
	}
	return ""
}

// under returns the settings whose names have a prefix, without it.
func (p Properties) under(prefix string) Properties {
	inner := Properties{}
	for name, value := range p {
		if rest, found := strings.CutPrefix(name, prefix); found {
			inner[rest] = value
		}
	}
	return inner
}
