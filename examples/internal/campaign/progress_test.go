package campaign

import (
	"testing"
	"time"

	"github.com/driftsim/driftsim/props"
)

func TestProgress(t *testing.T) {
	for want, c := range map[string]props.Campaign{
		"100 of 400 runs, 5 a second, 0 findings, 1m0s left": {Runs: 400},
		"100 of 200 runs, 5 a second, 0 findings, 20s left":  {Runs: 401, Shard: 1, Shards: 2},
		"100 runs, 5 a second, 0 findings, 9m40s left":       {For: 10 * time.Minute},
		"100 of 400 runs, 5 a second, 0 findings, 10s left":  {Runs: 400, For: 30 * time.Second},
	} {
		if got := newProgress(nil, c).line(&props.Summary{Runs: 100}, 20*time.Second); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
