//go:build unix

package main

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// repository has every file and folder of the checkout by its path, with the text of those that the manual is checked against.
type repository map[string]string

func readRepository(t *testing.T) repository {
	repo, root := repository{}, os.DirFS(testenv.Root(t))
	need(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", ".cache", "node_modules"}, entry.Name()) {
			return fs.SkipDir
		}
		var text []byte
		if err == nil && slices.Contains([]string{".md", ".go", ".txtar"}, path.Ext(name)) {
			text, err = fs.ReadFile(root, name)
		}
		repo[name] = string(text)
		return err
	}))
	return repo
}

func (repo repository) matching(pattern string) []string {
	wanted := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(repo)), func(name string) bool { return !wanted.MatchString(name) })
}

func (repo repository) pages() []string { return repo.matching(`^(README|docs/[^/]+)\.md$`) }

func (repo repository) text(names []string) string {
	var text strings.Builder
	for _, name := range names {
		text.WriteString(repo[name])
	}
	return text.String()
}

func (repo repository) checkLinks(t *testing.T, page string) {
	if page != "README.md" && !strings.Contains(repo["README.md"], "]("+page) {
		t.Error("the README does not lead to this page")
	}
	prose := regexp.MustCompile("(?s)```.*?```|`.*?`").ReplaceAllString(repo[page], "")
	for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(prose, -1) {
		target, anchors := page, []string{""}
		if link[1] != "" {
			target = path.Join(path.Dir(page), link[1])
		}
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(repo[target], -1) {
			words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
			anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
		}
		if _, exists := repo[target]; !exists || !slices.Contains(anchors, link[2]) {
			t.Errorf("the link %s leads nowhere", link[0][1:])
		}
	}
}

// checkExcerpt looks for a test that has these lines of Go, apart from their comments and what follows a ….
func (repo repository) checkExcerpt(t *testing.T, excerpt string) {
	lines := strings.Split(regexp.MustCompile(`( // |…).*`).ReplaceAllString(excerpt, ""), "\n")
	if !slices.ContainsFunc(repo.matching(`_test\.go$`), func(name string) (found bool) {
		rest := repo[name]
		for _, line := range lines {
			if _, rest, found = strings.Cut(rest, strings.TrimSpace(line)); !found {
				break
			}
		}
		return found
	}) {
		t.Errorf("no test has these lines:\n%s", excerpt)
	}
}

// checkCommand checks what a command names, for one that would take minutes or another machine to run.
func (repo repository) checkCommand(t *testing.T, folder, line string) {
	if inner := regexp.MustCompile(`^\(cd (\S+) && (.*)\)$`).FindStringSubmatch(line); inner != nil {
		folder, line = inner[1], inner[2]
	}
	named := regexp.MustCompile(`[ /](\./[\w/]*|(appliance|cmd|docs|fixtures)\b[\w/.-]*)`)
	for _, match := range named.FindAllStringSubmatch(line, -1) {
		if _, exists := repo[path.Join(folder, strings.TrimSuffix(match[1], "..."))]; !exists {
			t.Errorf("%s: there is no %s", line, match[1])
		}
	}
	switch {
	case strings.HasPrefix(line, "make "):
		cmd := exec.Command(testenv.Tool(t, "sh"), "-c", testenv.Tool(t, "make")+" --dry-run"+strings.TrimPrefix(line, "make"))
		cmd.Dir = testenv.Root(t)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", line, err, output)
		}
	case strings.Contains(line, "go test"):
		repo.checkGoTest(t, folder, line)
	}
}

func (repo repository) checkGoTest(t *testing.T, folder, line string) {
	if match := regexp.MustCompile(` (\./[\w/]*)`).FindStringSubmatch(line); match != nil {
		folder = path.Join(folder, match[1])
	}
	source := repo.text(repo.matching("^" + strings.TrimPrefix(folder+"/", "./") + `.*\.go$`))
	for _, variable := range regexp.MustCompile(`(\w+)=\S+ `).FindAllStringSubmatch(line, -1) {
		if !strings.Contains(source, `"`+variable[1]+`"`) {
			t.Errorf("%s: nothing reads %s", line, variable[1])
		}
	}
	words := append(strings.Fields(strings.ReplaceAll(line, "'", "")), "")
	for i, word := range words {
		flag, isFlag := strings.CutPrefix(word, "-")
		switch {
		case !isFlag, slices.Contains([]string{"", "v", "count", "timeout", "benchtime", "cpuprofile"}, flag):
		case flag == "run" || flag == "bench":
			kind, name := map[string]string{"run": "Test", "bench": "Benchmark"}[flag], words[i+1]
			if name != "^$" && name != "-" && !regexp.MustCompile("func "+kind+`\w*(`+strings.TrimPrefix(name, kind)+")").MatchString(source) {
				t.Errorf("%s: no %s has such a name", line, kind)
			}
		case !regexp.MustCompile(`flag\.\w+\("` + flag + `"`).MatchString(source):
			t.Errorf("%s: the tests have no flag %s", line, word)
		}
	}
}
