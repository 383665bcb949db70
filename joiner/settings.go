package joiner

import (
	"fmt"
	"maps"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

// maxSettings limits a client's properties, and its variables.
const maxSettings = 1000

// Settings are one client's properties and variables. The zero value has none.
// The maps are replaced, never changed, so a copy of Settings is independent.
type Settings struct {
	properties map[string]string
	variables  syntax.Variables
}

// Set does what SET does. It refuses an unknown name or a bad value.
func (s *Settings) Set(name, value string) error { return exported(s.set(name, value)) }

func (s *Settings) set(name, value string) error {
	properties := s.Properties()
	if err := setProperty(properties, name, value, false); err != nil {
		return err
	}
	if len(properties) > maxSettings {
		return refuse("more than %d properties are set", maxSettings).Hint("UNSET some")
	}
	s.properties = properties
	return nil
}

// Define does what DEFINE does.
func (s *Settings) Define(name, value string) error { return exported(s.define(name, value)) }

func (s *Settings) define(name, value string) error {
	variables := syntax.Variables(s.Variables())
	if variables.Define(name, value); len(variables) > maxSettings {
		return refuse("more than %d variables are defined", maxSettings).Hint("UNDEFINE some")
	}
	s.variables = variables
	return nil
}

// Properties returns a copy of the properties that are set.
func (s *Settings) Properties() map[string]string { return merged(s.properties) }

// Variables returns a copy of the variables.
func (s *Settings) Variables() map[string]string { return merged(s.variables) }

// Follow applies a script's SET, UNSET, DEFINE and UNDEFINE statements, and skips the rest.
// It is for a client of a server, which forgets them at the end of each request.
func (s *Settings) Follow(script Script) error {
	for i, part := range script.Split() {
		if first, _ := part.keywords(); first != "SET" && first != "UNSET" && first != "DEFINE" && first != "UNDEFINE" {
			continue
		}
		statement, err := part.parse(s.variables)
		if err == nil {
			_, err = s.apply(statement)
		}
		if err != nil {
			return part.failure(i, err)
		}
	}
	return nil
}

// apply carries out a SET, UNSET, DEFINE or UNDEFINE.
func (s *Settings) apply(statement syntax.Statement) (warnings []string, err error) {
	switch st := statement.(type) {
	case *syntax.Set:
		if err := s.set(st.Name.Name, st.Value); err != nil {
			return nil, diag.From(err, st.Name.Span)
		}
	case *syntax.Unset:
		p, err := findProperty(st.Name.Name, false)
		if err != nil {
			return nil, diag.From(err, st.Name.Span)
		}
		s.properties = s.Properties()
		delete(s.properties, p.name)
	case *syntax.Define:
		return nil, s.define(st.Name.Name, st.Value)
	case *syntax.Undefine:
		if _, defined := s.variables.Lookup(st.Name.Name); !defined {
			return []string{fmt.Sprintf("The variable %s was not defined.", st.Name.Name)}, nil
		}
		s.variables = s.Variables()
		s.variables.Undefine(st.Name.Name)
	}
	return nil, nil
}

// merged returns a new map with the layers' entries. A later layer wins.
func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}
