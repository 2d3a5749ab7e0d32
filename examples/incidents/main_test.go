package main

import (
	"strings"
	"testing"

	"github.com/driftsim/driftsim/examples/internal/cli"
)

func TestIncidents(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var args []string
	wanted := []string{
		"== stale-backend", "alive: false", "play -flaw stale-backend", "Every invariant held",
		"== wiped-backend", "scan info is invalid", "play -flaw wiped-backend", "Every invariant held",
		"== two-leaders", "one-writer broke", "Every invariant held",
		"== phantom-running", "truthful-status broke", "Every invariant held",
		"== blocked-drain", "convergence broke", "Every invariant held",
		"== stuck-volume", "truthful-status broke", "Every invariant held",
	}
	if testing.Short() {
		args, wanted = []string{"stale-backend"}, wanted[:4]
	}
	var out strings.Builder
	code := cli.Run("incidents", usage, incidents, args, &out, &out)
	rest := out.String()
	for _, want := range wanted {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found || code != 0 {
			t.Fatalf("exit code %d; want 0, and %q in:\n%s", code, want, &out)
		}
	}
	if code := cli.Run("incidents", usage, incidents, []string{"typo"}, &out, &out); code != cli.BadInput {
		t.Fatalf("exit code %d for an unknown flaw", code)
	}
}
