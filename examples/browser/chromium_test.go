package browser

import (
	"bufio"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"testing"
	"time"
)

// A tab is a page in a Chromium of its own, driven by the DevTools protocol over a pipe.
type tab struct {
	t       *testing.T
	in, out *os.File
	replies *bufio.Reader
	session string
	calls   int
	// requested has each address that the page asked for, and complaints its errors and dialogs.
	requested, complaints []string
	loaded                bool
}

type object = map[string]any

func must[T any](t *testing.T) func(T, error) T {
	return func(v T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func newTab(t *testing.T) *tab {
	theirIn, in, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	out, theirOut, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	chromium := exec.Command("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--hide-scrollbars", "--remote-debugging-pipe", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 { // it will not start otherwise
		chromium.Args = append(chromium.Args, "--no-sandbox")
	}
	chromium.ExtraFiles = []*os.File{theirIn, theirOut}
	if err := chromium.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = theirIn.Close(), theirOut.Close()
	t.Cleanup(func() {
		_ = in.Close() // at which it exits
		defer time.AfterFunc(time.Minute, func() { _ = chromium.Process.Kill() }).Stop()
		_, _ = chromium.Wait(), out.Close()
	})

	b := &tab{t: t, in: in, out: out, replies: bufio.NewReader(out)}
	target := b.call("Target.createTarget", object{"url": "about:blank"})["targetId"]
	b.session = b.call("Target.attachToTarget", object{"targetId": target, "flatten": true})["sessionId"].(string)
	for _, domain := range []string{"Page", "Runtime", "Network", "Log"} {
		b.call(domain+".enable", nil)
	}
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true})
	return b
}

type message struct {
	ID        int    `json:"id"`
	SessionID string `json:"sessionId,omitempty"`
	Method    string `json:"method"`
	Params    object `json:"params,omitempty"`
	Result    object `json:"result,omitempty"`
	Error     object `json:"error,omitempty"`
}

func (b *tab) call(method string, params object) object {
	b.t.Helper()
	b.calls++
	request := must[[]byte](b.t)(json.Marshal(message{ID: b.calls, SessionID: b.session, Method: method, Params: params}))
	must[int](b.t)(b.in.Write(append(request, 0)))
	for {
		if m := b.read(); m.Error != nil {
			b.t.Fatalf("%s: %v", method, m.Error)
		} else if m.ID == b.calls {
			return m.Result
		}
	}
}

func (b *tab) read() (m message) {
	b.t.Helper()
	_ = b.out.SetReadDeadline(time.Now().Add(3 * time.Minute)) // go test's own timeout stands behind it
	data := must[[]byte](b.t)(b.replies.ReadBytes(0))
	if err := json.Unmarshal(data[:len(data)-1], &m); err != nil {
		b.t.Fatal(err)
	}
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Network.requestWillBeSent":
		b.requested = append(b.requested, m.Params["request"].(object)["url"].(string))
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.complaints = append(b.complaints, string(data))
	case "Page.javascriptDialogOpening":
		b.t.Fatalf("the page opened a dialog: %s", data)
	}
	return m
}

// open loads a file, and fails if it asks for anything else or has an error.
func (b *tab) open(path string) {
	b.t.Helper()
	b.resize(1280, 900)
	b.loaded, b.requested, b.complaints = false, nil, nil
	b.call("Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: path}).String()})
	for !b.loaded {
		b.read()
	}
	if b.eval(`0`); len(b.requested) != 1 || b.complaints != nil {
		b.t.Fatalf("the page asked for %q, and complained of %q", b.requested, b.complaints)
	}
}

func (b *tab) resize(width, height int) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (b *tab) prefer(scheme string) {
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}})
}

func (b *tab) eval(expression string) any {
	b.t.Helper()
	reply := b.call("Runtime.evaluate", object{"expression": expression, "returnByValue": true})
	if reply["exceptionDetails"] != nil {
		b.t.Fatalf("%s: %v", expression, reply["exceptionDetails"])
	}
	return reply["result"].(object)["value"]
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// text returns what can be seen of the first element that matches.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return b.eval(`document.querySelector(` + quote(selector) + `).innerText`).(string)
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return int(b.eval(`document.querySelectorAll(` + quote(selector) + `).length`).(float64))
}

// click presses the mouse just inside the left edge of the first element that matches.
func (b *tab) click(selector string) {
	b.t.Helper()
	at := b.eval(`{ const e = document.querySelector(` + quote(selector) + `); e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect(); [box.left + 3, box.top + box.height / 2] }`).([]any)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", object{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
	}
}

func (b *tab) press(key string) {
	codes := map[string]int{"Tab": 9, "Enter": 13, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowRight": 39}
	event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": codes[key]}
	if key == "Enter" {
		event["text"] = "\r"
	}
	b.call("Input.dispatchKeyEvent", event)
	b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key, "windowsVirtualKeyCode": codes[key]})
}
