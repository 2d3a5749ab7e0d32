package cli

import (
	"strings"
	"testing"
)

func TestStatusLine(t *testing.T) {
	for terminal, want := range map[bool]string{false: "first\n", true: eraseLine + "first"} {
		var out strings.Builder
		line := StatusLine{out: &out, terminal: terminal}
		line.Show(func() string { return "first" })
		if out.String() != want {
			t.Errorf("on a terminal: %t: %q", terminal, &out)
		}
	}
}
