package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftsim/driftsim/examples/internal/cli"
)

const (
	cluster = "../manifests/starrocks.yaml"
	rebuild = "../manifests/rebuild.yaml"
	lake    = "../manifests/starrocks-shared-data.yaml"
	four    = "../manifests/four-at-once.yaml"
	inPlace = "../manifests/rebuild-in-place.yaml"
)

// edited writes a copy of a file with one thing replaced.
func edited(t *testing.T, path, old, replacement string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	path = filepath.Join(t.TempDir(), "edited.yaml")
	if err := os.WriteFile(path, []byte(strings.Replace(string(data), old, replacement, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPlay(t *testing.T) {
	const readable = " rows\n  read demo.replicated: " // a read that fell short would break an invariant
	for name, tc := range map[string]struct {
		args []string
		code int
		want []string
	}{
		"stale-backend": {[]string{"-flaw", "stale-backend", cluster, rebuild}, cli.Found, []string{
			"cluster sales: Running", "-1: Succeed", "! sales-be-0", "Backend node not found", "[sales-be-0.sales-be-headless.default.svc.cluster.local alive: false",
		}},
		"wiped-backend":          {[]string{"-flaw", "wiped-backend", cluster, inPlace}, cli.Found, []string{"cluster sales: Running", "-1: Succeed", "scan info is invalid"}},
		"sound rebuild":          {[]string{cluster, rebuild}, cli.Held, []string{"-1: Succeed", readable}},
		"sound rebuild in place": {[]string{inPlace, cluster}, cli.Held, []string{"-1: Succeed", readable}},
		"in turn":                {[]string{cluster, inPlace, rebuild}, cli.Held, []string{"-1: Succeed", "-2: Succeed", readable}},
		"together":               {[]string{"-together", cluster, inPlace, rebuild}, cli.Held, []string{"next=0s", "-2: Succeed", readable}},
		"queued-scale":           {[]string{"-flaw", "queued-scale", "-together", lake, four}, cli.Found, []string{"HorizontalScaling is forbidden when Cluster.status.phase=Updating"}},
		"four at once":           {[]string{"-together", lake, four}, cli.Held, []string{"-3: Succeed", "-4: Succeed 2/2"}},
		"scale and resize":       {[]string{"../manifests/starrocks-small.yaml", "../manifests/scale-and-resize.yaml"}, cli.Held, []string{"-6: Succeed 2/2"}},
		"too large":              {[]string{edited(t, cluster, "cpu: 3000m\n        memory: 8Gi\n      limits:\n        cpu: 3000m", "cpu: 3000\n      limits:")}, cli.Inconclusive, []string{"Insufficient cpu"}},

		"help":                 {[]string{"-h"}, 0, []string{"usage: play", "-together"}},
		"page of a pass":       {[]string{"-html", filepath.Join(t.TempDir(), "run.html"), cluster}, cli.Held, []string{"See it over time in", "play " + cluster}},
		"page over a manifest": {[]string{"-html", "cluster.yaml", cluster}, cli.BadInput, []string{"ends in .html"}},
		"page in no folder":    {[]string{"-html", "nowhere/run.html", cluster}, cli.BadInput, []string{"-html nowhere/run.html"}},
		"no files":             {nil, cli.BadInput, []string{"name a file"}},
		"missing file":         {[]string{"nowhere.yaml"}, cli.BadInput, []string{"nowhere.yaml"}},
		"late flag":            {[]string{cluster, "-together"}, cli.BadInput, []string{"flags go before the files"}},
		"unknown flaw":         {[]string{"-flaw", "x", cluster}, cli.BadInput, []string{"there are stale-backend"}},
		"no cluster":           {[]string{rebuild}, cli.BadInput, []string{"rebuild.yaml: no document of kind Cluster"}},
		"bad field":            {[]string{edited(t, cluster, "replicas", "replicaz")}, cli.BadInput, []string{"edited.yaml", "spec.componentSpecs[0].replicaz"}},
		"another cluster":      {[]string{cluster, edited(t, rebuild, "Ref: sales", "Ref: x")}, cli.BadInput, []string{"edited.yaml: document 1: spec.clusterName"}},
		"resource plan":        {[]string{"../driftsim/testdata/faults.plan.yaml"}, cli.BadInput, []string{"starts from a Cache", "driftsim replay"}},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			if code := cli.Run("play", usage, play, tc.args, &out, &out); code != tc.code {
				t.Errorf("exit code %d, want %d", code, tc.code)
			}
			for _, want := range tc.want {
				if !strings.Contains(out.String(), want) {
					t.Fatalf("%q is missing from:\n%s", want, &out)
				}
			}
		})
	}
}
