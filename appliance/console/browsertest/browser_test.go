// Package browsertest walks the console in Chromium. It is a module of its own, so that users never download the driver.
package browsertest

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/appliance/console"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

var screenshots = flag.String("screenshots", "", "save a picture of each stage in this `folder`")

// patience bounds one wait for the page.
const patience = time.Minute

// browser is shared by all tests, and starts at the first that needs it.
var browser struct {
	once sync.Once
	ctx  context.Context
	err  error
	stop func()
}

func TestMain(m *testing.M) {
	m.Run()
	if browser.stop != nil {
		browser.stop()
	}
}

func startBrowser(path string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	browser.ctx, _ = chromedp.NewContext(ctx)
	browser.stop, browser.err = stop, chromedp.Do(browser.ctx)
}

// page is a tab on the console of an appliance of its own. Each method waits for what it needs, and fails the test without it.
type page struct {
	testing.TB
	*appliance.Appliance
	ctx context.Context
}

// open fails the test if a script throws, or the page does what its Content-Security-Policy forbids.
func open(t testing.TB, config appliance.Config) *page {
	t.Helper()
	path := testenv.Tool(t, "chromium")
	if browser.once.Do(func() { startBrowser(path) }); browser.err != nil {
		t.Fatal(browser.err)
	}
	config.Console = console.NewHandler
	a, err := appliance.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	ctx, closeTab := chromedp.NewContext(browser.ctx)
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err == nil && message.Source != "network" { // which logs each refused request
				t.Errorf("the browser complains: %s", message)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
	})
	p := &page{t, a, ctx}
	p.do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(a.ConsoleURL()))
	return p
}

func (p *page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

// sql runs statements behind the page's back, and lets the queries catch up.
func (p *page) sql(text string) {
	p.Helper()
	if _, err := p.Engine().NewSession().Execute(p.Context(), joiner.Script{Text: text}); err != nil {
		p.Fatal(err)
	}
	_ = p.Engine().Settle(p.Context()) // a test may have paused a query
}

// await returns the value of a JavaScript expression, once it is truthy. It may call find(selector, text).
func (p *page) await(expression string, args ...any) []byte {
	p.Helper()
	for i, arg := range args {
		args[i], _ = json.Marshal(arg)
	}
	expression = fmt.Sprintf(expression, args...)
	script := fmt.Sprintf(`(async () => {
		const find = (selector, text = "") => [...document.querySelectorAll(selector)].find((e) => e.checkVisibility() && e.textContent.includes(text));
		for (const deadline = Date.now() + %d; Date.now() < deadline; await new Promise(requestAnimationFrame)) {
			const value = %s;
			if (value) return value instanceof Node || value;
		}
		throw new Error("the page shows:\n" + document.body.innerText.slice(0, 3000));
	})()`, patience.Milliseconds(), expression)
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[[]byte](script, chromedp.EvalAwaitPromise))
	if err != nil {
		p.picture("failed")
		p.Fatalf("waiting for %s: %v", expression, err)
	}
	return value
}

func (p *page) awaitDrawing() {
	p.Helper()
	p.await(`await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))`)
}

func (p *page) visit(hash string) {
	p.Helper()
	p.await(`find("main") && (location.hash = %s)`, hash)
}

// see waits for a visible element that holds this text.
func (p *page) see(selector, text string) {
	p.Helper()
	p.await(`find(%s, %s)`, selector, text)
}

func (p *page) seeNo(selector, text string) {
	p.Helper()
	p.await(`!find(%s, %s)`, selector, text)
}

func (p *page) count(selector string, want int) {
	p.Helper()
	p.await(`document.querySelectorAll(%s).length === %s`, selector, want)
}

// locate returns the middle of an element, once it is enabled and nothing covers it.
func (p *page) locate(selector, text string) (x, y float64) {
	p.Helper()
	var at struct{ X, Y float64 }
	_ = json.Unmarshal(p.await(`((e) => {
		if (!e || e.disabled) return;
		e.scrollIntoView({block: "nearest"});
		const box = e.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
		return e.contains(document.elementFromPoint(x, y)) && {x, y};
	})(find(%s, %s))`, selector, text), &at)
	return at.X, at.Y
}

// click presses the mouse on an element. If that has moved since it was located, the stray click is swallowed and it aims again.
func (p *page) click(selector, text string) {
	p.Helper()
	for range 10 {
		x, y := p.locate(selector, text)
		p.await(`(window.aim = new AbortController(), addEventListener("click", (event) => {
			aim.hit = find(%s, %s)?.contains(event.target);
			if (!aim.hit) event.preventDefault(), event.stopPropagation();
		}, {capture: true, once: true, signal: aim.signal}), true)`, selector, text)
		p.do(chromedp.MouseClickXY(x, y))
		if string(p.await(`(aim.abort(), [aim.hit])`)) == "[true]" {
			return
		}
	}
	p.Fatalf("%s with %q does not hold still for a click", selector, text)
}

// fill replaces the text of a field, as pasting does.
func (p *page) fill(selector, text string) {
	p.Helper()
	p.await(`((e) => e && (e.focus(), e.select(), true))(find(%s))`, selector)
	must(chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text}))
}

func (p *page) choose(selector, value string) {
	p.Helper()
	p.await(`((e) => e && (e.value = %[2]s, e.value === %[2]s) && e.dispatchEvent(new Event("change")))(find(%[1]s))`, selector, value)
}

func (p *page) press(keys string, modifiers ...chromedp.Modifier) {
	p.Helper()
	p.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// picture saves the page as a laptop shows it in light, and as a projector does in dark, if -screenshots asks for it.
func (p *page) picture(name string) {
	p.Helper()
	if *screenshots == "" {
		return
	}
	for _, screen := range []struct {
		width, height int64
		scheme        string
	}{{1920, 1080, "dark"}, {1280, 720, "light"}} {
		scheme := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}
		must(chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: scheme}))
		p.do(chromedp.EmulateViewport(screen.width, screen.height))
		p.awaitDrawing()
		image := must(chromedp.Run(p.ctx, chromedp.CaptureScreenshot()))
		if err := os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d.png", name, screen.width)), image, 0o600); err != nil {
			p.Fatal(err)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
