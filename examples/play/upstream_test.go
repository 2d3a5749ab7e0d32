package main

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftsim/driftsim/examples/internal/cli"
)

// KubeBlocks' examples are not copied here. By default they are looked for beside the checkout.
var upstream = flag.String("upstream", "../../../shared/upstream-manifests", "a folder of KubeBlocks' examples, as RELEASE/ENGINE/*.yaml")

// upstreamRefusals has the feature that each refusal must name, by the end of a file's path.
var upstreamRefusals = map[string]string{
	"cluster-proxy": "proxy", "cluster-proxysql": "proxysql", "configure-vtgate": "proxy", "configure-vttablet": "proxy",
	"cluster-orc": "Orchestrator", "cluster-orc-proxysql": "Orchestrator", "orchestrator": "orchestrator",
	"cluster-mgr": "group replication",
	"restore":     "backups", "restore-cmpd": "backups", "rebuild-instance": "backups",
	"0.9/mysql/switchover": "Custom operations", "0.9/mysql/switchover-specified-instance": "Custom operations",
}

// upstreamNeeds has the files of the same folder that a request is written to follow, if that is not just cluster.yaml.
var upstreamNeeds = map[string]string{
	"configure-vtgate": "cluster-proxy", "configure-vttablet": "cluster-proxy",
	"start": "cluster stop", "expose-disable": "cluster expose-enable", "starrocks-ce/scale-in": "cluster scale-out",
	"0.9/mysql/onlineinstance":                         "cluster offlineinstance",
	"0.9/apecloud-mysql/onlineinstance":                "cluster horizontalscale offlineinstance",
	"0.9/apecloud-mysql/offlineinstance":               "cluster horizontalscale",
	"0.9/apecloud-mysql/switchover":                    "cluster horizontalscale",
	"0.9/apecloud-mysql/switchover-specified-instance": "cluster horizontalscale",
}

func lookUp(table map[string]string, path, otherwise string) string {
	for end, value := range table {
		if strings.HasSuffix(path, "/"+end+".yaml") {
			return value
		}
	}
	return otherwise
}

func TestUpstreamExamplesPlayOrAreRefusedByFeature(t *testing.T) {
	paths, _ := filepath.Glob(*upstream + "/*/*/*.yaml")
	if len(paths) == 0 || testing.Short() {
		t.Skip("needs KubeBlocks' examples in the -upstream folder, and no -short")
	}
	counts := map[string]int{}
	for _, path := range paths {
		var args []string
		if strings.Contains(textOf(t, path), "\nkind: OpsRequest") {
			for name := range strings.FieldsSeq(lookUp(upstreamNeeds, path, "cluster")) {
				args = append(args, filepath.Join(filepath.Dir(path), name+".yaml"))
			}
		}
		code, out := playing(append(args, path)...)
		feature := lookUp(upstreamRefusals, path, "")
		_, reason, _ := strings.Cut(out, ".yaml: ")
		switch counts[feature]++; {
		case feature != "" && (code != cli.BadInput || !strings.Contains(reason, feature)):
			t.Errorf("%s: exit code %d, want a refusal that names %s:\n%s", path, code, feature, out)
		case feature == "" && (code != cli.Held || succeeded(out) != len(args)):
			t.Errorf("%s: exit code %d, want it to play and %d requests to succeed:\n%s", path, code, len(args), out)
		}
	}
	t.Logf("%d of %d play; by the feature that is refused: %v", counts[""], len(paths), counts)
}

func succeeded(report string) (requests int) {
	for line := range strings.Lines(report) {
		if strings.HasPrefix(line, "  request ") && strings.Contains(line, ": Succeed") {
			requests++
		}
	}
	return requests
}
