package document_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/driftsim/driftsim/model/document"
)

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func nested(depth int) string { return "a: " + strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestLimits(t *testing.T) {
	for _, tc := range []struct{ text, want string }{
		{"a: " + strings.Repeat("x", 2<<20-3), "<nil>"},
		{"a: " + strings.Repeat("x", 2<<20-2), "larger than the limit of 2 MiB"},
		{"a:\n\tb: 1", `line 2: found character that cannot start any token, in "a:\n\tb: 1"`},
		{"a:\u00a01\nb: 2", `in "a:\u00a01\nb: 2"`},
		{"a: 1\nb:\u00a02\nc: 3", `b:\u00a02`},
		{"```yaml\na: 1", "in \"```yaml\""},
		{nested(100), "<nil>"},
		{nested(101), "line 1: nested deeper than the limit of 100 levels"},
		{nested(9000), "nested deeper than the limit"},
		{"a: &a [*a]", "nested deeper than the limit"},
		{"a: [" + strings.Repeat("x,", 10000) + "]", "<nil>"},
		{"a: [" + strings.Repeat("x,", 10001) + "]", "a list of 10001 items, over the limit of 10000"},
		{numbered("k%d: %d\n", 1000), "<nil>"},
		{numbered("k%d: %d\n", 1001), "an object of 1001 fields, over the limit of 1000"},
		{strings.Repeat("a: 1\n", 1000), `line 2: the key "a" is already on line 1`},
		{"k0: &a0 x\n" + numbered("k%[2]d: &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d]\n", 30), "the file is over the limit of 200000 values"},
		{"a: &a " + strings.Repeat("x", 1<<20) + strings.Repeat("\n---\nb: *a", 5000), "with its aliases written out, the file is larger"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := document.Each([]byte(tc.text), func(int, map[string]any) error { return nil })
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; !strings.Contains(fmt.Sprint(err), tc.want) || allocated > 64 {
			t.Errorf("%.30q: got %v after allocating %d MiB, want %s", tc.text, err, allocated, tc.want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadAllGivesUpOnAnEndlessStream(t *testing.T) {
	if _, err := document.ReadAll(endless{}); !strings.Contains(fmt.Sprint(err), "limit of 2 MiB") {
		t.Fatalf("got %v", err)
	}
}

func TestParseQuantity(t *testing.T) {
	for text, valid := range map[string]bool{
		"0.5": true, "500m": true, "1e3": true, "1e-07": true, "1Pi": true,
		"": false, "1GB": false, "2Pi": false, "1e99": false, "1e-999999999": false, strings.Repeat("9", 1<<20): false,
	} {
		if _, err := document.ParseQuantity(text); valid != (err == nil) {
			t.Errorf("%.20s: got %v", text, err)
		}
	}
}
