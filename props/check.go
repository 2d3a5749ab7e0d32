package props

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"pgregory.net/rapid"
)

// Check fails the test if a plan breaks an invariant or is inconclusive.
//
// It first replays each *.plan.yaml in testdata and in testdata/TESTNAME. Then it
// runs random plans, shrinks the first that fails, and saves it in testdata/TESTNAME,
// where it is a regression test from then on. A plan that fails gets an HTML page beside it.
//
// It honours -rapid.checks, -rapid.seed, -rapid.steps, -rapid.shrinktime,
// -rapid.nofailfile and -rapid.log.
func Check(t testing.TB, s Scenario) {
	t.Helper()
	if _, err := s.start(); err != nil {
		t.Fatal(err)
	}
	defer collectRarely()()
	dir := filepath.Join("testdata", unsafeInPath.ReplaceAllString(t.Name(), "_"))
	replaySaved(t, s, "testdata")
	replaySaved(t, s, dir)

	// rapid's own default is for its state machines, whose steps cost far less.
	flag.Visit(func(f *flag.Flag) {
		if f.Name == "rapid.steps" {
			s.Steps = rapidFlag[int]("steps")
		}
	})
	var failed *Result
	plans := s.Plans()
	// The property never fails, or rapid would shrink its random bits as well.
	rapid.Check(quiet{t}, func(rt *rapid.T) {
		if failed != nil {
			return
		}
		if result := mustRun(t, s, plans.Draw(rt, "plan")); !result.Passed() {
			failed = result
		}
	})
	if failed != nil {
		t.Fatal(explain(t, s, failed, dir))
	}
}

var unsafeInPath = regexp.MustCompile(`[^\pL\pN_-]`)

func rapidFlag[T any](name string) T {
	return flag.Lookup("rapid." + name).Value.(flag.Getter).Get().(T)
}

// quiet drops rapid's "OK, passed 100 tests", which would be untrue after a finding.
type quiet struct{ testing.TB }

func (q quiet) Logf(format string, args ...any) {
	if !strings.HasPrefix(format, "[rapid] OK") {
		q.Helper()
		q.TB.Logf(format, args...)
	}
}

func mustRun(t testing.TB, s Scenario, plan Plan) *Result {
	t.Helper()
	result, err := runLean(s, plan, "")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func replaySaved(t testing.TB, s Scenario, dir string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*"+planSuffix)) // dir has no special characters
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		plan, err := ParsePlan(data)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		result, err := Run(s, plan)
		if err != nil {
			t.Fatal(err)
		}
		if finding := (&Finding{Result: result, Path: path}); !result.Passed() {
			if !rapidFlag[bool]("nofailfile") {
				err = finding.savePage(rerun(t))
			}
			t.Fatalf("the saved plan %s fails:\n\n%v\n%s", path, result, closing(t, finding, err))
		}
	}
}

func explain(t testing.TB, s Scenario, failed *Result, dir string) string {
	t.Helper()
	finding := &Finding{Result: failed}
	if len(failed.Violations) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), rapidFlag[time.Duration]("shrinktime"))
		defer cancel()
		var err error
		if finding, err = confirm(ctx, s, failed, 1); err != nil {
			t.Fatal(err)
		}
	}
	err := errors.New("-rapid.nofailfile is set")
	if !rapidFlag[bool]("nofailfile") {
		err = finding.Save(dir, func(string) string { return rerun(t) })
	}
	if finding.Path == "" {
		return fmt.Sprintf("\n%v\nThe plan was not saved (%v). Put this in %s:\n\n%v\n%s", finding, err, finding.Plan.pathIn(dir), finding.Plan, closing(t, finding, nil))
	}
	return fmt.Sprintf("\n%v\nThe plan is saved as %s; commit it as a regression test.\n%s", finding, finding.Path, closing(t, finding, err))
}

// closing tells where a finding's page is, or why it is not there, and how to replay it.
func closing(t testing.TB, finding *Finding, pageErr error) string {
	replay := "Replay it with:\n  " + rerun(t)
	switch {
	case pageErr != nil:
		return fmt.Sprintf("Its page was not saved: %v\n%s", pageErr, replay)
	case finding.Page != "":
		return fmt.Sprintf("See it over time in %s\n%s", finding.Page, replay)
	}
	return replay
}

// rerun returns the command that runs this test alone, from any directory.
func rerun(t testing.TB) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	dir, _ := os.Getwd() // the test runs in it
	return shellescape.QuoteCommand([]string{"go", "test", "-C", dir, "-run", strings.Join(parts, "/")})
}
