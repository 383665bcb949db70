package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/appliance/lessons"
)

func TestLabReachesNothingOutside(t *testing.T) {
	outside := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the lab asked for %s", r.URL) }))
	defer outside.Close()
	t.Setenv("BROOKLET_REGISTRY_URL", outside.URL)
	t.Setenv(passwordVariable, "of a server that is not the lab")
	t.Chdir(t.TempDir())
	const private = `{"type": "record", "name": "Private", "fields": []}`
	if err := os.WriteFile("Private.avsc", []byte(private), 0o600); err != nil {
		t.Fatal(err)
	}
	lab, err := testCourse(t).NewLab()
	if err != nil {
		t.Fatal(err)
	}
	defer lab.Close()
	for _, c := range [][2]string{
		{"brooklet produce t Private.avsc", "the lab has no files"},
		{"brooklet schemas register s Private.avsc", "the lab has no files"},
		{`echo '{"type": "record", "name": "R", "fields": [{"name": "p", "type": "Private"}]}' | brooklet schemas register s -`, "Private"},
		{"brooklet schemas export out.json", "the lab has no brooklet schemas export"},
		{"brooklet doctor -f Private.avsc", "the lab has no --file"},
		{"brooklet __complete consume --brokers " + outside.Listener.Addr().String() + " ''", "the lab has no brooklet __complete"},
		{"brooklet reset", "the lab has no brooklet reset"},
		{"brooklet schemas list --registry-url " + outside.URL, "the lab has no --registry-url"},
		{"curl " + outside.URL, "nothing in the lab listens at"},
		{"curl -o out.json localhost:8081/subjects", "the lab's curl takes"},
		{"RUN SCRIPT 'Private.avsc';", "the lab has no files"},
		{"DEFINE f = 'out.txt'; SPOOL '${f}';", "the lab has no files"},
		{"echo a > out.txt", "the lab's shell has only"},
		{"brooklet produce t < Private.avsc", "the lab's shell has only"},
		{"echo $HOME", "the lab's shell has only"},
		{"brooklet produce t <<EOF\n$(echo a)\nEOF", "the lab's shell has only"},
		{"while true; do echo; done", "the lab's shell has only"},
		{"<<EOF\nEOF", "the lab's shell has only"},
		{"cat Private.avsc", "the lab has no command cat"},
		{"lab registry start localhost", "is no host of the lab"},
	} {
		outcomes := lab.Run(t.Context(), c[0])
		if len(outcomes) != 1 || !outcomes[0].Failed || !strings.Contains(outcomes[0].Output, c[1]) {
			t.Errorf("got %+v, want a failure with %q", outcomes, c[1])
		}
	}
	if got := lab.Run(t.Context(), "brooklet schemas config\ncurl localhost:8081/subjects"); got[0].Output != "BACKWARD" || got[1].Output != "[]" {
		t.Errorf("the lab's own registry gives:\n%s", transcript(got))
	}
	if files, _ := os.ReadDir("."); len(files) != 1 {
		t.Errorf("the lab left files: %v", files)
	}
}

func TestLabLimits(t *testing.T) {
	t.Parallel()
	course := testCourse(t)
	if _, err := course.Check(t.Context(), course.Lessons[0], strings.Repeat("x", lessons.MaxAnswerBytes+1)); err == nil || !strings.Contains(err.Error(), "32 KiB") {
		t.Errorf("a long answer gives %v", err)
	}
	outcomes, err := course.Replay(t.Context(), fmt.Sprintf("brooklet produce t <<EOF\n%sEOF\nbrooklet consume t", strings.Repeat("a\n", 10_000)))
	if err != nil || !outcomes[1].Failed || !strings.Contains(outcomes[1].Output, "256 KiB at most") {
		t.Errorf("a long output gives %v and %.200s", err, outcomes[1].Output)
	}
}

func TestLabEndsAPushQuery(t *testing.T) {
	t.Parallel()
	outcomes, err := testCourse(t).Replay(t.Context(),
		"CREATE STREAM s (n INT) WITH (kafka_topic='s', value_format='JSON', partitions=1); INSERT INTO s VALUES (7);", "select * from s emit changes")
	if unmet := (lessons.Claims{"7", "(1 row)"}).Unmet(outcomes); err != nil || unmet != nil {
		t.Errorf("got %v and:\n%s", err, transcript(outcomes))
	}
}
