//go:build unix

package main

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// TestManual follows each page from top to bottom, as a reader would, with a folder and a server of its own.
// A block's language says what must hold:
//
//	console  each "$ command" prints the lines below it, where … stands for anything; "$ cat FILE" makes that file
//	sh       each command succeeds; see reader.shell for those that cannot run as they stand
//	sql      the server runs it, or brooklet test if it is a test
//	json     brooklet test passes it if it is a test; otherwise each line is JSON
//	go       its lines stand, in this order, in one of the repository's tests
//	text     nothing: it is a grammar or a sample of output
//
// What a page takes for granted is in testdata/manual/PAGE.txtar: files, and before them commands.
func TestManual(t *testing.T) {
	t.Parallel()
	repo := readRepository(t)
	for _, name := range repo.pages() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo.checkLinks(t, name)
			r := &reader{T: t, repo: repo, page: name}
			for _, block := range regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$").FindAllStringSubmatch(repo[name], -1) {
				r.follow(block[1], block[2])
			}
		})
	}
}

// reader follows one page.
type reader struct {
	*testing.T
	repo   repository
	page   string
	dir    string
	server *server
	// places maps each port that the page names to the address that stands in for it.
	places map[string]string
}

func (r *reader) follow(language, text string) {
	switch {
	case language == "console":
		r.transcript(text)
	case language == "sh":
		r.shell(text)
	case language == "sql" && strings.Contains(text, "--@test"), language == "json" && strings.HasPrefix(text, `{"tests"`):
		r.write("example."+language, text)
		r.succeed("brooklet test example." + language)
	case language == "sql":
		r.write("example.sql", text)
		r.succeed("brooklet sql -f example.sql")
	case language == "json":
		for line := range strings.Lines(text) {
			if !json.Valid([]byte(line)) {
				r.Errorf("this is not JSON: %s", line)
			}
		}
	case language == "go":
		r.repo.checkExcerpt(r.T, text)
	case language != "text" || strings.HasPrefix(text, "$ "):
		r.Errorf("nothing would check this block in the language %q; see TestManual for those that are known:\n%s", language, text)
	}
}

// arrive prepares the folder and the server, at the page's first need of them.
func (r *reader) arrive() {
	if r.dir != "" {
		return
	}
	r.dir = r.TempDir()
	var err error
	r.server, err = startServer(r.dir)
	need(r.T, err)
	r.Cleanup(r.server.kill)
	r.places = map[string]string{"9092": r.server.addresses["Kafka"], "8081": r.server.addresses["Registry"], "8088": r.server.addresses["ksqlDB"]}
	r.writeCertificate()
	given := txtar.Parse([]byte(r.repo["cmd/brooklet/testdata/manual/"+strings.TrimSuffix(filepath.Base(r.page), ".md")+".txtar"]))
	for _, file := range given.Files {
		r.write(file.Name, r.localize(string(file.Data)))
	}
	r.shell(string(given.Comment))
}

func (r *reader) write(name, text string) {
	r.arrive()
	need(r.T, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
}

// writeCertificate borrows httptest's, which is its own authority and is valid for 127.0.0.1.
func (r *reader) writeCertificate() {
	owner := httptest.NewTLSServer(nil)
	defer owner.Close()
	key, err := x509.MarshalPKCS8PrivateKey(owner.TLS.Certificates[0].PrivateKey)
	need(r.T, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: owner.Certificate().Raw}))
	r.write("ca.pem", certificate)
	r.write("cert.pem", certificate)
	r.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

// localize points every address at a server of the test's own.
func (r *reader) localize(text string) string {
	return regexp.MustCompile(`\b[\w.-]+:\d{4}\b`).ReplaceAllStringFunc(text, func(address string) string {
		_, port, _ := strings.Cut(address, ":")
		if r.places[port] == "" {
			r.Fatalf("no server stands in for %s", address)
		}
		return r.places[port][strings.LastIndex(r.places[port], "/")+1:]
	})
}

func (r *reader) command(line string, variables []string) *exec.Cmd {
	for _, tool := range []string{"curl", "git"} {
		if strings.Contains(line, tool+" ") {
			testenv.Tool(r, tool)
		}
	}
	const strictCurl = `curl() { command curl --fail --silent --show-error --noproxy '*' "$@"; }` + "\n"
	cmd := exec.CommandContext(r.Context(), testenv.Tool(r, "sh"), "-ec", strictCurl+r.localize(line))
	cmd.Dir, cmd.Env = r.dir, slices.Concat(os.Environ(), anyPorts(), variables, []string{"XDG_DATA_HOME=" + r.TempDir(), "BROOKLET_ROWS=1"})
	return cmd
}

func (r *reader) succeed(line string) {
	r.arrive()
	variables := r.server.variables()
	if strings.Contains(line, "brooklet demo") || strings.Contains(line, "brooklet test") {
		variables = nil // they bring their own broker
	}
	if output, err := r.command(line, variables).CombinedOutput(); err != nil {
		r.Errorf("%s: %v\n%s", line, err, output)
	}
}

func (r *reader) transcript(text string) {
	r.arrive()
	for _, example := range strings.Split("\n"+text, "\n$ ")[1:] {
		line, want, _ := strings.Cut(strings.TrimSuffix(example, "\n")+"\n", "\n")
		if name, ok := strings.CutPrefix(line, "cat "); ok {
			r.write(name, want)
			continue
		}
		got, _ := r.command(line, r.server.variables()).CombinedOutput() // a failure shows in the output
		if !regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$").Match(got) {
			r.Errorf("%s printed\n%s\nbut the page has\n%s", line, got, want)
		}
	}
}

// shell runs each command. A server runs until it is ready. A command that builds, tests or deploys
// brooklet is not run, but all that it names must exist.
func (r *reader) shell(text string) {
	exports, folder := "", "."
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line = strings.TrimSpace(regexp.MustCompile(`(^| )#.*`).ReplaceAllString(line, ""))
		line = regexp.MustCompile(`^(go run \./cmd/|bin/)brooklet `).ReplaceAllString(line, "brooklet ")
		switch {
		case line == "":
		case strings.HasPrefix(line, "export "):
			exports += line + "\n"
		case strings.HasPrefix(line, "cd "):
			folder = strings.TrimPrefix(line, "cd ")
		case regexp.MustCompile(`^(\(cd \S+ && |\w+=\S+ )*(go|make|docker|kubectl|sudo) `).MatchString(line):
			r.repo.checkCommand(r.T, folder, line)
		case strings.HasPrefix(line, "brooklet serve"):
			r.serve(exports + "exec " + line)
		default:
			r.succeed(exports + line)
		}
	}
}

// serve stops the server at once, unless it is given ports: then it stands in for those from here on.
func (r *reader) serve(line string) {
	r.arrive()
	flags := regexp.MustCompile(` --(kafka|registry|ksql)-addr \S*(\d{4})`)
	s, err := awaitServer(r.command(flags.ReplaceAllString(line, " --$1-addr 0"), nil))
	if err != nil {
		r.Fatalf("%s: %v", line, err)
	}
	r.Cleanup(s.kill)
	for _, flag := range flags.FindAllStringSubmatch(line, -1) {
		r.places[flag[2]] = s.addresses[map[string]string{"kafka": "Kafka", "registry": "Registry", "ksql": "ksqlDB"}[flag[1]]]
	}
	if !flags.MatchString(line) {
		need(r.T, s.stop(os.Interrupt))
	}
}
