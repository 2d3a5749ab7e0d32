package main

import (
	"strings"
	"testing"

	"github.com/driftsim/driftsim/examples/internal/cli"
)

func TestIncidents(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var out strings.Builder
	code := cli.Run("incidents", usage, incidents, nil, &out, &out)
	rest := out.String()
	for _, want := range []string{
		"== stale-backend", "alive: false", "play -flaw stale-backend", "Every invariant held",
		"== wiped-backend", "scan info is invalid", "play -flaw wiped-backend", "Every invariant held",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found || code != 0 {
			t.Fatalf("exit code %d; want 0, and %q in:\n%s", code, want, &out)
		}
	}
	if code := cli.Run("incidents", usage, incidents, []string{"typo"}, &out, &out); code != cli.BadInput {
		t.Fatalf("exit code %d for an unknown flaw", code)
	}
}
