package browsertest

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// serveWithLessons returns the console of the real program, since only that has the commands that lessons run.
func serveWithLessons(t *testing.T) (url string) {
	t.Helper()
	program := filepath.Join(t.TempDir(), "brooklet")
	if output, err := exec.Command("go", "build", "-C", testenv.Root(t), "-o", program, "./cmd/brooklet").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	server := exec.CommandContext(t.Context(), program, "serve", "--ephemeral", "--kafka-addr=0", "--registry-addr=0", "--ksql-addr=0", "--console-addr=0")
	server.Env = append(os.Environ(), "XDG_DATA_HOME="+t.TempDir())
	addresses := bufio.NewScanner(must(server.StdoutPipe()))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // the test's end has killed it
	for addresses.Scan() {
		if url, ok := strings.CutPrefix(addresses.Text(), "Console"); ok {
			return strings.TrimSpace(url)
		}
	}
	t.Fatal("the server named no console")
	return ""
}

func TestALessonFromStartToEnd(t *testing.T) {
	p := open(t, appliance.Config{})
	url := serveWithLessons(t)
	p.do(chromedp.Navigate(url))
	p.click("nav a", "Lessons")
	p.see(".empty a", "Records and partitions")
	p.picture("lessons-empty")

	p.click(".links a", "Joining a stream to a table")
	p.seeNo("h2", "Step 2/3")
	p.picture("lessons-step")
	p.click(".choices button", "It waits until Bo signs up")
	p.see(".notice.warn", "The answer is: It is left out")
	p.see(".transcript", "(1 row)")
	p.click(".choices button", "one basic and one gold")
	p.see(".notice.good", "You predicted it")
	p.picture("lessons-result")

	// A change of language keeps the place.
	p.choose(".sidebar select", "ko")
	p.see(".notice.good", "예상이 맞았습니다")
	p.click(".step:last-of-type .choices button", "NULL")
	p.see("h2", "연습 문제")
	p.fill(".editor textarea", "echo '<img src=x>'\nCREATE STREAM strangers AS SELECT rider, km FROM rides;")
	p.click("button", "실행하고 채점")
	p.see(".exercise .transcript pre", "<img src=x>")
	p.see(".notice.warn", "아직 정답이 아닙니다")
	p.seeNo(".done", "✓")
	p.click(".exercise button", "힌트")
	p.see(".notice", "힌트 1")
	p.picture("lessons-exercise")

	p.fill(".editor textarea", "create stream strangers as select rider, km from rides left join riders on rider = name where name is null")
	p.click("button", "실행하고 채점")
	p.see(".notice.good a", "다음 강의")
	p.see(".done", "✓")

	p.do(chromedp.Navigate(url + "/?again#/lessons"))
	p.see(".links a", "스트림과 테이블 조인✓")
}
