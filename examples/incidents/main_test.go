package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
)

func TestIncidents(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	args, tried := []string{"-v"}, flaws.Incidents
	if testing.Short() {
		args, tried = []string{"stale-backend"}, tried[:1]
	}
	var out strings.Builder
	code := cli.Run("incidents", usage, incidents, args, &out, io.Discard)
	stories, table, _ := strings.Cut(out.String(), "FLAW  ")
	if code != 0 || strings.Count(table, "\n") != 1+len(tried) {
		t.Fatalf("exit code %d:\n%s", code, &out)
	}
	for _, flaw := range tried {
		row := regexp.MustCompile(flaw.Name + ` +1/1 +` + flaw.Breaks + ` 1/1 +\d+ +\d+ +[1-5] +\S+s +1/1`)
		if !row.MatchString(table) || !strings.Contains(stories, "play -flaw "+flaw.Name) {
			t.Errorf("%s was not found, shrunk and told:\n%s", flaw.Name, &out)
		}
	}
}

func TestStoriesAreToldOnlyIfAskedFor(t *testing.T) {
	var out strings.Builder
	cli.Run("incidents", usage, incidents, []string{"-seeds", "2", "stale-backend"}, &out, io.Discard)
	if strings.Count(out.String(), "\n") != 4 || !strings.Contains(out.String(), "give -v") {
		t.Errorf("it prints:\n%s", &out)
	}
}

func TestBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		`there is no flaw "typo"`: {"typo"},
		"not both":                {"-all", "hung-hook"},
		"at least 1":              {"-seeds", "0"},
	} {
		var out strings.Builder
		if code := cli.Run("incidents", usage, incidents, args, &out, &out); code != cli.BadInput || !strings.Contains(out.String(), want) {
			t.Errorf("%v: exit code %d and %s", args, code, &out)
		}
	}
}
