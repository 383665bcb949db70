package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
)

// Register adds a schema to a subject, and returns the version that holds it.
type Register func(ctx context.Context, subject string, schema registry.Schema) (registry.Entry, error)

// Into registers with a registry in this process.
func Into(r *registry.Registry) Register {
	return func(_ context.Context, subject string, schema registry.Schema) (registry.Entry, error) {
		entry, _, err := r.Register(subject, registry.Request{Schema: schema})
		return entry, err
	}
}

// LoadDir registers every schema file under dir. Doing so again changes nothing.
func LoadDir(ctx context.Context, r *registry.Registry, dir string) error {
	folder, err := OpenFolder(dir, true)
	if err != nil {
		return err
	}
	return folder.Load(ctx, Into(r))
}

// Load registers each file under the subject that its name gives, after those that it
// refers to. A .proto file that another imports goes under its import path instead,
// where Confluent's serializers look for it, unless its name ends in -key or -value:
// then it goes under both.
func (folder *Folder) Load(ctx context.Context, register Register) error {
	if len(folder.unread) > 0 {
		return errors.Join(folder.unread...)
	}
	if len(folder.all) == 0 {
		return fmt.Errorf("%s holds no schema: its files must end in .avsc, .proto or .json", folder.root)
	}
	own, err := folder.withOwnSubject()
	if err != nil {
		return err
	}
	l := folder.newLoader(register)
	for _, s := range own {
		if _, err := l.load(ctx, s[0].Subject(), s); err != nil {
			return err
		}
	}
	// What is left is imported only by files that import each other, which linking reports.
	for _, s := range folder.all {
		if _, err := l.link(ctx, s.newest(), nil); err != nil {
			return err
		}
	}
	return nil
}

// withOwnSubject returns the series that go under the subject of their name.
func (folder *Folder) withOwnSubject() ([]series, error) {
	imported := map[string]bool{}
	for _, s := range folder.all {
		for _, f := range s {
			for _, name := range f.outline.needs {
				if target, _ := folder.find(f, name); target != nil && f.Type == format.Protobuf {
					imported[target[0].stem] = true
				}
			}
		}
	}
	var own []series
	owners := map[string]*File{}
	for _, s := range folder.all {
		subject := s[0].Subject()
		if s[0].Type == format.Protobuf && imported[s[0].stem] && !strings.HasSuffix(subject, "-key") && !strings.HasSuffix(subject, "-value") {
			continue
		}
		for _, f := range s {
			if other := owners[subject]; other != nil && (other.stem != f.stem || other.Type != f.Type || other.version == f.version || other.version == 0) {
				return nil, fmt.Errorf("both %s and %s are for the subject %s: rename one, or if they are versions, name them %[3]s.v1 and %[3]s.v2 in one folder",
					other.Path, f.Path, subject)
			}
			owners[subject] = f
		}
		own = append(own, s)
	}
	return own, nil
}

// Link registers the files that f refers to, and returns f as a schema with those
// references. It keeps the given references, and looks for no file in their place.
func (folder *Folder) Link(ctx context.Context, f *File, given []registry.Reference, register Register) (registry.Schema, error) {
	return folder.newLoader(register).link(ctx, f, given)
}

type loader struct {
	folder   *Folder
	register Register
	versions map[placement]int
	open     []*File // the files whose references are being registered
}

type placement struct {
	subject string
	file    *File
}

func (folder *Folder) newLoader(register Register) *loader {
	return &loader{folder: folder, register: register, versions: map[placement]int{}}
}

// load registers a series, and returns the version of its newest file.
func (l *loader) load(ctx context.Context, subject string, s series) (version int, err error) {
	for _, f := range s {
		if version = l.versions[placement{subject, f}]; version != 0 {
			continue
		}
		schema, err := l.link(ctx, f, nil)
		if err != nil {
			return 0, err
		}
		entry, err := l.register(ctx, subject, schema)
		if err != nil {
			return 0, Blame(f.Path, err)
		}
		version, l.versions[placement{subject, f}] = entry.Version, entry.Version
	}
	return version, nil
}

func (l *loader) link(ctx context.Context, f *File, given []registry.Reference) (registry.Schema, error) {
	schema := registry.Schema{Type: f.Type, Text: f.Text, References: slices.Clone(given)}
	if slices.Contains(l.open, f) {
		return schema, fmt.Errorf("%s and %s refer to each other, which a registry cannot hold: put both into one file", f.Path, l.open[len(l.open)-1].Path)
	}
	if len(l.open) > registry.MaxReferenceDepth {
		return schema, fmt.Errorf("%s lies more than %d references below %s: inline some of them", f.Path, registry.MaxReferenceDepth, l.open[0].Path)
	}
	l.open = append(l.open, f)
	defer func() { l.open = l.open[:len(l.open)-1] }()
	for _, name := range f.outline.needs {
		if slices.ContainsFunc(schema.References, func(ref registry.Reference) bool { return ref.Name == name }) {
			continue
		}
		target, err := l.folder.find(f, name)
		if err != nil {
			return schema, err
		}
		if target == nil || target[0].stem == f.stem {
			continue // built in, or for the parser to report
		}
		ref := registry.Reference{Name: name, Subject: target[0].Subject()}
		if f.Type == format.Protobuf {
			ref.Subject = name
		}
		if ref.Version, err = l.load(ctx, ref.Subject, target); err != nil {
			return schema, err
		}
		schema.References = append(schema.References, ref)
	}
	return schema, nil
}
