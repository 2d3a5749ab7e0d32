package fidelity

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftsim/driftsim/examples/internal/controlplane"
)

// A row is a file of calls, with kube-apiserver's answers indented below them.
// To add one, write the calls and run .ci/live -record.
type row struct {
	name, path, text string
	calls            []string
}

func rows() (all []row) {
	for _, path := range must(filepath.Glob("testdata/api/*.txt")) {
		r := row{name: strings.TrimSuffix(filepath.Base(path), ".txt"), path: path, text: string(must(os.ReadFile(path)))}
		for line := range strings.Lines(r.text) {
			if line[0] != '\t' {
				r.calls = append(r.calls, strings.TrimSpace(line))
			}
		}
		all = append(all, r)
	}
	return all
}

func TestAPI(t *testing.T) {
	t.Parallel()
	if *record || controlplane.Live() {
		t.Run("live", func(t *testing.T) {
			live := realServer(t)
			for _, r := range rows() {
				t.Run(r.name, func(t *testing.T) { recorded(t, r.path, transcript(must(live(r.calls)))) })
			}
		})
	}
	for name, simulated := range simulators {
		t.Run(name, func(t *testing.T) {
			played := 0
			for _, r := range rows() {
				if answers := must(simulated(r.calls)); answers != nil {
					played++
					compare(t, r.path, transcript(answers))
				}
			}
			if t.Logf("it can make the calls of %d of %d rows", played, len(rows())); played == 0 {
				t.Fail()
			}
		})
	}
	t.Run("stock fake", countStockFake)
}
