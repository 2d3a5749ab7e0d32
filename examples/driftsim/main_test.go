package main

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/driftsim/driftsim/examples/internal/campaign"
	"github.com/driftsim/driftsim/examples/internal/cli"
)

const example = "../ownoperator"

// driftsim returns the standard output. Each of want must be in that or in the other.
func driftsim(t *testing.T, args []string, code int, want ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if got := run(args, &stdout, &stderr); got != code {
		t.Fatalf("%q: exit code %d, want %d:\n%s%s", args, got, code, &stderr, &stdout)
	}
	for _, part := range want {
		if !strings.Contains(stderr.String()+stdout.String(), part) {
			t.Fatalf("%q is missing from:\n%s%s", part, &stderr, &stdout)
		}
	}
	return stdout.String()
}

func builds(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("the first build takes minutes")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checkoutWith returns one of the example's config and main, with more settings.
func checkoutWith(t *testing.T, settings string) string {
	dir := t.TempDir()
	settings = fmt.Sprintf("main: %q\n%s", must(filepath.Abs(example+"/cmd")), settings)
	must(0, os.CopyFS(filepath.Join(dir, "config"), os.DirFS(example+"/config")))
	must(0, os.WriteFile(filepath.Join(dir, "driftsim.yaml"), []byte(settings), 0o600))
	return dir
}

func TestCheckFindsShrinksAndReplaysWithNoSettings(t *testing.T) {
	builds(t)
	dir := t.TempDir()
	junit := filepath.Join(dir, "reports", "junit.xml")
	report := driftsim(t, []string{"check", "-first", "-out", dir, "-junit", junit, example}, cli.Found,
		"deployment: cache-controller-manager  (found)", "convergence/recovery", "  1. try spec.image \"cache:no-such-image\"\n\n", "ownoperator/controller.go:", "driftsim replay "+dir)
	_, shown, found := strings.Cut(string(must(os.ReadFile("../../README.md"))), "shortened:\n\n```\n")
	shown, _, _ = strings.Cut(shown, "```")
	for line := range strings.Lines(shown) {
		if line, _, _ = strings.Cut(line, ".go:"); !strings.Contains(report, line) {
			t.Errorf("the README has %q, which the report lacks:\n%s", line, report)
		}
	}
	if !found {
		t.Error("the README has no finding")
	}
	plans := must(filepath.Glob(filepath.Join(dir, "*.plan.yaml")))
	driftsim(t, []string{"replay", plans[0], example}, cli.Found, "create StatefulSet/web", "ImagePullBackOff")

	var suite struct {
		Tests    int `xml:"tests,attr"`
		Failures []struct {
			Report string `xml:",chardata"`
		} `xml:"testcase>failure"`
	}
	must(0, xml.Unmarshal(must(os.ReadFile(junit)), &suite))
	if suite.Tests < 5 || len(suite.Failures) != 1 || !strings.Contains(suite.Failures[0].Report, "driftsim replay") {
		t.Errorf("the JUnit file has %+v", suite)
	}
}

func TestShardsOfAPassAddUp(t *testing.T) {
	builds(t)
	dir := checkoutWith(t, "edits: {spec.replicas: [1, 2]}\nknown: [convergence/recovery]")
	search := func(more ...string) string {
		return driftsim(t, append(append([]string{"check", "-json", "-runs", "4", "-steps", "3"}, more...), dir), cli.Held)
	}
	var files []string
	for i := range 2 {
		files = append(files, filepath.Join(dir, fmt.Sprint(i, ".json")))
		must(0, os.WriteFile(files[i], []byte(search("-shard", fmt.Sprint(i, "/2"))), 0o600))
	}
	var whole, merged campaign.JSON
	must(0, json.Unmarshal([]byte(search()), &whole))
	must(0, json.Unmarshal([]byte(driftsim(t, append([]string{"check", "-merge", "-json"}, files...), cli.Held)), &merged))
	if diff := cmp.Diff(whole, merged, cmpopts.IgnoreFields(campaign.JSON{}, "WallSeconds")); diff != "" || whole.Counts["step set"] == 0 {
		t.Errorf("of %+v:\n%s", whole, diff)
	}
}

func TestARightThatTheRoleLacksIsAFinding(t *testing.T) {
	builds(t)
	dir := checkoutWith(t, "")
	role := filepath.Join(dir, "config/rbac/role.yaml")
	text := strings.Replace(string(must(os.ReadFile(role))), "[statefulsets], verbs: [get, list, watch, create, update]", "[statefulsets], verbs: [get, list, watch, create]", 1)
	must(0, os.WriteFile(role, []byte(text), 0o600))
	driftsim(t, []string{"check", "-first", "-out", dir, dir}, cli.Found, "convergence/forbidden", `cannot update resource "statefulsets"`)

	must(0, os.WriteFile(role, []byte(strings.ReplaceAll(text, "get, list, watch", "get")), 0o600))
	driftsim(t, []string{"check", "-runs", "8", "-out", dir, dir}, cli.Found, " 1 finding,", "as it starts", `cannot list resource "services"`, `cannot list resource "caches"`)
}

func TestNoEmptyPass(t *testing.T) {
	builds(t)
	dir := checkoutWith(t, "engines: [mysql]")
	driftsim(t, []string{"check", "-runs", "1", "-out", dir, dir}, cli.Inconclusive, "evidence/database", "driftsim replay")
	dir = checkoutWith(t, "flags: [--mistyped]")
	driftsim(t, []string{"check", "-out", dir, dir}, cli.BadInput, "flag provided but not defined: -mistyped")
}

func TestInitWritesWhatCheckReadsBack(t *testing.T) {
	dir := t.TempDir()
	must(0, os.CopyFS(filepath.Join(dir, "config"), os.DirFS(example+"/config")))
	must(0, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/it\ngo 1.22"), 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main"), 0o600))
	driftsim(t, []string{"init", dir}, 0, "main:       .  (found)", "Wrote ")
	driftsim(t, []string{"init", dir}, cli.BadInput, "driftsim.yaml exists")
	driftsim(t, []string{"check", dir}, cli.BadInput, "sample:     config/samples/cache_v1_cache.yaml  (from driftsim.yaml)", "cannot be an operator")
}

func TestBadSettingsNeedNoBuild(t *testing.T) {
	for settings, want := range map[string]string{
		"without: [lose-dsk]":        `driftsim.yaml: without: there is no step "lose-dsk"`,
		"edits: {spec.replicas: []}": "spec.replicas: give at least one value",
		`serverVersion: "1.99"`:      `driftsim.yaml: serverVersion "1.99"`,
		"files: {/a: nowhere}":       "driftsim.yaml: files: there is no ",
		"engines: [redis]":           `there is no model "redis"`,
		"objects: [{apiVersion: v1, kind: Service, metadata: {name: a}}]": "install the manifests: create a",
	} {
		driftsim(t, []string{"check", checkoutWith(t, settings)}, cli.BadInput, want)
	}
}

func TestBadCommandLines(t *testing.T) {
	for want, args := range map[string][]string{
		"usage: driftsim check":          nil,
		`no command "chekc"`:             {"chekc"},
		"name one folder":                {"check", example, "-first"},
		"nowhere: no such file":          {"check", "nowhere"},
		"is for a command after --":      {"check", "-patience", "1m", example},
		"command after --":               {"check", example, "--"},
		"must be at least 1":             {"check", "-runs", "0", example},
		"name a file that ends in .xml":  {"check", "-junit", "driftsim.yaml", example},
		"name a saved plan":              {"replay"},
		"not a saved plan":               {"replay", example + "/config/samples/cache_v1_cache.yaml"},
		"replay it with examples/play":   {"replay", "../plans/stale-backend.plan.yaml"},
		"is served to the COMMAND":       {"replay", "-serve", "a.plan.yaml", "--", "operator"},
		"-merge searches nothing, so it": {"check", "-merge", "-runs", "3", "-"},
	} {
		driftsim(t, args, cli.BadInput, want)
	}
}
