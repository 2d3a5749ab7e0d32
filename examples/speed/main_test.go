//go:build unix

package main

import (
	"strings"
	"testing"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
)

// Each work panics if it fails. The large ones are left out.
func TestOneRoundOfEachWork(t *testing.T) {
	var out strings.Builder
	small := `^(Get|List|Create and delete|Update|Status|Merge|Server-side|A hosted|A run of 10 |An idle)|of 3 with|plan of 10 steps`
	if code := cli.Run("speed", usage, speed, []string{"-time", "0", "-only", small}, &out, &out); code != 0 || strings.Count(out.String(), "\n") < 25 {
		t.Fatalf("exit code %d and %s", code, &out)
	}
}

func TestVerdicts(t *testing.T) {
	m := meter{measured: map[string]time.Duration{"ours": 2 * time.Millisecond, "theirs": 25 * time.Millisecond}}
	ours, theirs := work{name: "ours", do: func(*timer) {}}, work{name: "theirs", do: func(*timer) {}}
	for want, r := range map[string]row{
		"| ours | 2 ms | theirs: 25 ms | 12.5x as fast | 12x: met |":            {work: ours, baseline: theirs, faster: 12},
		"| ours | 2 ms | theirs: 25 ms | 12.5x as fast | 13x: **missed** |":     {work: ours, baseline: theirs, faster: 13},
		"| theirs | 25 ms | ours: 2 ms | 12.5 of it | at most 12: **missed** |": {work: theirs, baseline: ours, atMost: 12},
		"| ours | 2 ms | | | under 3 ms: met |":                                 {work: ours, under: 3 * time.Millisecond},
	} {
		if got := r.measure(m); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNothingOutlivesARun(t *testing.T) {
	before, after := afterRuns(1, 100), afterRuns(1, 300)
	if after.goroutines > before.goroutines || after.series > before.series+2 || after.heapKB > before.heapKB+300 {
		t.Errorf("%+v became %+v", before, after)
	}
}
