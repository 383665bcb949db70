package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// TestOtherSystemsWouldBuild checks the program's types as make dist sees them, in seconds where compiling takes minutes.
func TestOtherSystemsWouldBuild(t *testing.T) {
	testenv.Slow(t)
	for _, system := range []string{"windows", "darwin"} {
		list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", ".")
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH=arm64", "CGO_ENABLED=0"), t.Output()
		listing, err := list.Output()
		need(t, err)
		files, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
		for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); { // each after those that it imports
			var p struct {
				ImportPath, Dir string
				GoFiles         []string
				ImportMap       map[string]string
				Module          struct{ Main bool }
			}
			if need(t, packages.Decode(&p)); checked[p.ImportPath] != nil {
				continue
			}
			trees := make([]*ast.File, len(p.GoFiles))
			for i, name := range p.GoFiles {
				trees[i], err = parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
				need(t, err)
			}
			config := types.Config{
				IgnoreFuncBodies: !p.Module.Main,
				Importer:         importerFunc(func(path string) (*types.Package, error) { return checked[cmp.Or(p.ImportMap[path], path)], nil }),
			}
			if checked[p.ImportPath], err = config.Check(p.ImportPath, files, trees, nil); err != nil {
				t.Fatalf("for %s: %v", system, err)
			}
		}
	}
}
