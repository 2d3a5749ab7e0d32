package browser

import (
	"encoding/base64"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var picture = flag.String("picture", "", "save a picture of the stale backend's page in this `file`")

// write runs a program of the main module, which is to make the page.
func write(t *testing.T, page string, args ...string) string {
	t.Helper()
	command := exec.Command("go", append([]string{"run"}, args...)...)
	command.Dir = "../.."
	output, _ := command.CombinedOutput() // play exits 1 on a finding
	if _, err := os.Stat(page); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return page
}

func play(t *testing.T, args ...string) string {
	t.Helper()
	page := filepath.Join(t.TempDir(), "page.html")
	return write(t, page, append([]string{"./examples/play", "-html", page}, args...)...)
}

func (b *tab) expect(selector string, parts ...string) {
	b.t.Helper()
	text := b.text(selector)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Fatalf("%s lacks %q:\n%s", selector, part, text)
		}
	}
}

func TestPage(t *testing.T) {
	stale := play(t, "-flaw", "stale-backend", "examples/plans/stale-backend.plan.yaml")
	b := newTab(t)
	run := func(name string, test func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			b.t = t
			b.prefer("light")
			test(t)
		})
	}

	run("it opens at the finding", func(t *testing.T) {
		b.open(stale)
		b.expect("h1", "sales-be-0 is gone from Kubernetes", "demo.single")
		b.expect(".panel", "durability", "delete PersistentVolumeClaim/data-sales-be-0", "reconcile/")
		b.expect(".instance:has(.wrong):not(:nth-child(2)) .name", "sales-be-0")
		b.expect("#database", "SHOW BACKENDS")
		b.expect("#database .bad", "sales-be-0", "false")
		b.expect("#verdict", "Backend node not found")
		b.expect("#replay", "/examples/play -flaw stale-backend")
		if lanes, wrong := b.count(".instance"), b.count(".instance .wrong"); lanes != 6 || wrong != 2 {
			t.Errorf("%d lanes and %d highlights; want the cluster and five instances, and one each on the cluster and sales-be-0", lanes, wrong)
		}
		if *picture != "" {
			b.resize(1280, int(b.eval(`Math.ceil(document.getElementById("verdict").getBoundingClientRect().bottom) + 8`).(float64)))
			png := must[[]byte](t)(base64.StdEncoding.DecodeString(b.call("Page.captureScreenshot", nil)["data"].(string)))
			if err := os.WriteFile(*picture, png, 0o644); err != nil {
				t.Fatal(err)
			}
		}
	})

	run("a click shows a moment", func(*testing.T) {
		b.open(stale)
		b.click(`.step[title^="step 1"]`)
		b.expect("#kubernetes", "sales-be-0", "Terminating")
		b.expect("#log .now", "step 1: rebuild be[0]", "delete Pod/sales-be-0")
		b.click("#log .now summary")
		b.expect("#log .now details[open]", ".go:")
	})

	run("the keyboard is enough", func(t *testing.T) {
		b.open(stale)
		b.press("Tab")
		breach := b.text(":focus")
		b.press("Enter")
		b.expect("#log .now", "destroy Disk/data-sales-be-0")
		var clocks []string
		for _, key := range []string{"ArrowLeft", "ArrowRight", "End", "Home", "ArrowLeft"} {
			b.press(key)
			clocks = append(clocks, b.text("#clock"))
		}
		if clocks[0] >= breach || clocks[1] != breach || clocks[2] <= breach || clocks[3] != "0:00:00" || clocks[4] != "0:00:00" {
			t.Errorf("from %s, the keys led to %v", breach, clocks)
		}
		if told := b.eval(`document.activeElement.ariaValueText`); told != "0:00:00" {
			t.Errorf("a screen reader is told %v", told)
		}
	})

	run("it is legible in light and dark", func(t *testing.T) {
		b.open(stale)
		for scheme, dark := range map[string]bool{"light": false, "dark": true} {
			b.prefer(scheme)
			seen := b.eval(contrast).(object)
			if seen["dark"] != dark || seen["least"].(float64) < 4.5 {
				t.Errorf("%s: %v; WCAG asks for a contrast of 4.5", scheme, seen)
			}
		}
	})

	run("it fits a phone", func(t *testing.T) {
		b.open(stale)
		if b.resize(400, 800); b.eval(`document.documentElement.scrollWidth <= innerWidth`) != true {
			t.Error("the page scrolls sideways")
		}
	})

	run("users' text stays text", func(t *testing.T) {
		const hostile = `</script></pre></title>"'><img src=x onerror=alert(1)><script>alert(2)</script><!-- {{.}} ${alert(3)} &amp;`
		page := filepath.Join(t.TempDir(), "page.html")
		b.open(write(t, page, "examples/browser/testdata/hostile.go", page, hostile))
		for _, selector := range []string{"h1", ".panel h3", ".panel .wrap", ".track .breach", "#replay"} {
			b.expect(selector, hostile)
		}
		for _, selector := range []string{"#log", "details:last-of-type:not(#log *)"} {
			if text := b.eval(`document.querySelector(` + quote(selector) + `).textContent`).(string); !strings.Contains(text, "<img src=x") {
				t.Errorf("%s lacks the text:\n%s", selector, text)
			}
		}
		b.click(`.instance i[title*="<img"]`)
		b.expect("#kubernetes", hostile)
		if images, scripts := b.count("img, [onerror]"), b.count("script"); images != 0 || scripts != 1 {
			t.Errorf("%d images and %d scripts", images, scripts)
		}
	})

	run("a hundred instances", func(t *testing.T) {
		plan := must[[]byte](t)(os.ReadFile("../plans/stale-backend.plan.yaml"))
		large := strings.NewReplacer(`"3"`, `100m`, `8Gi`, `100Mi`, "be[0]", "be[70]").Replace(strings.Replace(string(plan), "replicas: 2", "replicas: 98", 1))
		path := filepath.Join(t.TempDir(), "large.plan.yaml")
		if err := os.WriteFile(path, []byte(large), 0o600); err != nil {
			t.Fatal(err)
		}
		page := play(t, "-flaw", "stale-backend", path)
		b.open(page)
		b.expect(".instance:nth-child(3) .name", "sales-be-70") // and not out of sight
		b.expect("#kubernetes", "sales-be-98")
		size, elements := must[os.FileInfo](t)(os.Stat(page)).Size(), b.count("*")
		if lanes := b.count(".instance"); lanes != 102 || size > 1<<20 || elements > 10_000 {
			t.Errorf("%d lanes in %d bytes and %d elements", lanes, size, elements)
		}
		took := b.eval(`{ const began = performance.now(); moments.forEach((_, i) => show(i)); (performance.now() - began) / moments.length }`)
		t.Logf("%d kB, %d elements, %.0f ms to show a moment", size>>10, elements, took)
	})
}

// contrast finds the lowest contrast of any text that can be seen, and whether the page is dark.
const contrast = `{
	const channels = colour => colour.match(/[\d.]+/g).map(Number);
	const luminance = colour => channels(colour).slice(0, 3).map(c => c / 255).map(c => c <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4)
		.reduce((sum, c, i) => sum + c * [.2126, .7152, .0722][i], 0);
	const behind = e => channels(getComputedStyle(e).backgroundColor).length == 3 ? getComputedStyle(e).backgroundColor : behind(e.parentElement);
	const seen = {dark: luminance(behind(document.body)) < .5, least: 21};
	for (const e of document.body.querySelectorAll("*")) {
		if (!e.checkVisibility() || ![...e.childNodes].some(n => n.nodeType == Node.TEXT_NODE && n.data.trim())) continue;
		const [low, high] = [luminance(getComputedStyle(e).color), luminance(behind(e))].sort((a, b) => a - b);
		if ((high + .05) / (low + .05) < seen.least) Object.assign(seen, {least: (high + .05) / (low + .05), where: e.outerHTML});
	}
	seen
}`
