package files

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// maxFiles is the limit on the schema files in one folder.
const maxFiles = 100_000

// series is the versions of one schema, oldest first: files that differ only in .vN.
type series []*File

func (s series) newest() *File { return s[len(s)-1] }

// Folder is the schema files under one folder. The zero value has none.
type Folder struct {
	root   string
	all    []series // by path
	byStem map[typedName]series
	byName map[typedName][]series
	// unread holds an error for each file that is no usable schema. They matter only if
	// all of the folder is asked for.
	unread []error
}

type typedName struct{ schemaType, name string }

// OpenFolder reads the .avsc, .proto and .json files of a folder, and with deep those of
// its subfolders too. It leaves out names that begin with a dot.
func OpenFolder(root string, deep bool) (*Folder, error) {
	root = filepath.Clean(root)
	if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: give the folder that holds the schemas", root)
	}
	folder := &Folder{root: root, byStem: map[typedName]series{}, byName: map[typedName][]series{}}
	count := 0
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (!deep || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || typeByExtension(name) == "":
			return nil
		}
		if count++; count > maxFiles {
			return fmt.Errorf("it holds more than %d schema files", maxFiles)
		}
		if f, err := Read(filepath.Join(root, name), ""); err != nil {
			folder.unread = append(folder.unread, err)
		} else {
			key := typedName{f.Type, f.stem}
			folder.byStem[key] = append(folder.byStem[key], f)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the folder %s: %w", root, err)
	}
	for _, s := range folder.byStem {
		slices.SortFunc(s, func(a, b *File) int { return cmp.Or(a.version-b.version, strings.Compare(a.Path, b.Path)) })
		folder.all = append(folder.all, s)
	}
	slices.SortFunc(folder.all, func(a, b series) int { return strings.Compare(a[0].Path, b[0].Path) })
	for _, s := range folder.all {
		for _, name := range s.newest().outline.names {
			key := typedName{s[0].Type, name}
			folder.byName[key] = append(folder.byName[key], s)
		}
	}
	return folder, nil
}

// Neighbours opens the folder that f lies in, only as far as f may need it: not at all
// if f defines all that it uses, and with subfolders only if it names one.
func Neighbours(f *File) (*Folder, error) {
	if len(f.outline.needs) == 0 {
		return new(Folder), nil
	}
	dir := filepath.Dir(f.Path)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	return OpenFolder(dir, slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.IsDir() && slices.ContainsFunc(f.outline.needs, func(name string) bool {
			return strings.HasPrefix(path.Clean(name), entry.Name()+"/")
		})
	}))
}

// find returns the files that user means by name, or nil.
func (folder *Folder) find(user *File, name string) (series, error) {
	if user.Type != format.Avro {
		for _, dir := range []string{filepath.Dir(user.Path), folder.root} {
			stem := filepath.Join(dir, filepath.FromSlash(name))
			if typeByExtension(stem) != "" {
				stem = strings.TrimSuffix(stem, filepath.Ext(stem))
			}
			if s := folder.byStem[typedName{user.Type, stem}]; s != nil {
				return s, nil
			}
			// A $ref may name one version's file.
			if s := folder.byStem[typedName{user.Type, versionSuffix.ReplaceAllString(stem, "")}]; s != nil {
				i := slices.IndexFunc(s, func(f *File) bool { return strings.TrimSuffix(f.Path, filepath.Ext(f.Path)) == stem })
				if i >= 0 {
					return s[:i+1], nil
				}
			}
		}
	}
	switch found := folder.byName[typedName{user.Type, name}]; len(found) {
	case 0:
		return nil, nil
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("%s uses %s, which both %s and %s define: remove one, or name them NAME.v1 and NAME.v2",
			user.Path, name, found[0].newest().Path, found[1].newest().Path)
	}
}
