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

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/search"
)

// Check fails the test if a plan breaks an invariant or is inconclusive.
//
// It first replays each *.plan.yaml in testdata and in testdata/TESTNAME. Then it
// runs new plans, shrinks the first that fails, and saves it in testdata/TESTNAME,
// where it is a regression test from then on. A plan that fails gets an HTML page beside it.
// With -v, a pass says what it has tried.
//
// It honours -rapid.checks, -rapid.seed, -rapid.steps, -rapid.shrinktime,
// -rapid.nofailfile and -rapid.log.
func Check(t testing.TB, s Scenario) {
	t.Helper()
	// rapid's own default is for its state machines, whose steps cost far less.
	flag.Visit(func(f *flag.Flag) {
		if f.Name == "rapid.steps" {
			s.Steps = rapidFlag[int]("steps")
		}
	})
	tester, err := s.searcher()
	if err != nil {
		t.Fatal(err)
	}
	defer search.CollectRarely()()
	dir := filepath.Join("testdata", unsafeInPath.ReplaceAllString(t.Name(), "_"))
	replaySaved(t, s, "testdata")
	replaySaved(t, s, dir)

	if rapidFlag[bool]("nofailfile") {
		defer tester.guard("")()
	} else {
		defer tester.guard(dir)()
	}
	summary := newSummary()
	if failed := tester.firstFailure(t, summary); failed != nil {
		t.Fatal(tester.report(t, failed, dir))
	}
	tester.failIfEmpty(t, summary)
	if testing.Verbose() {
		t.Logf("%d plans passed.\n%s", summary.Runs, summary.Tried())
	}
}

func (t *tester) failIfEmpty(test testing.TB, summary *Summary) {
	test.Helper()
	if len(summary.Inconclusive) > 0 {
		test.Fatalf("\nNone of the %d plans had what this one lacks.\n\n%v", summary.Runs, t.mustConfirm(test, summary.Inconclusive[0].Result))
	}
}

// firstFailure runs as many plans as rapid asks for, and adds those that do not fail to the summary.
func (t *tester) firstFailure(test testing.TB, summary *Summary) (failed *Result) {
	test.Helper()
	var plans *search.Series
	// The property never fails, or rapid would shrink its random bits as well.
	rapid.Check(quiet{test}, func(rt *rapid.T) {
		if failed != nil {
			return
		}
		if plans == nil {
			plans = t.series(test.Context(), uint64(evenly(rt)(1<<30)))
			test.Cleanup(plans.Close)
		}
		result := t.mustRun(test, rapid.Custom(func(rt *rapid.T) Plan {
			bit.Draw(rt, "bit") // a plan of the sweep draws nothing, which rapid does not allow
			return plans.Next(evenly(rt))
		}).Draw(rt, "plan"))
		if result.failsASearch() {
			failed = result
		} else {
			summary.add(summary.Runs+1, result)
			summary.sight(result, &Finding{Result: result})
		}
	})
	return failed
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

func (t *tester) mustRun(test testing.TB, p Plan) *Result {
	test.Helper()
	result, err := t.run(test.Context(), p, t.options(false))
	if err != nil {
		test.Fatal(err)
	}
	return result
}

func (t *tester) mustConfirm(test testing.TB, failed *Result) *Finding {
	test.Helper()
	shrinking, cancel := context.WithTimeout(test.Context(), rapidFlag[time.Duration]("shrinktime"))
	defer cancel()
	finding, err := t.confirm(test.Context(), shrinking, failed, 1)
	if err != nil {
		test.Fatal(err)
	}
	return finding
}

func replaySaved(t testing.TB, s Scenario, dir string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*"+plan.Suffix)) // dir has no special characters
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		saved, err := ParsePlan(data)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		result, err := Run(s, saved)
		if err != nil {
			t.Fatal(err)
		}
		if finding := (&Finding{Result: result, Path: path}); result.failsASearch() {
			if !rapidFlag[bool]("nofailfile") {
				err = finding.savePage(rerun(t))
			}
			t.Fatalf("the saved plan %s fails:\n\n%v\n%s", path, result, closing(t, finding, err))
		}
	}
}

// report shrinks and saves a plan that has failed, and returns what the test has to say.
func (t *tester) report(test testing.TB, failed *Result, dir string) string {
	test.Helper()
	finding := t.mustConfirm(test, failed)
	err := errors.New("-rapid.nofailfile is set")
	if !rapidFlag[bool]("nofailfile") {
		err = finding.Save(dir, func(string) string { return rerun(test) })
	}
	if finding.Path == "" {
		return fmt.Sprintf("\n%v\nThe plan was not saved (%v). Put this in %s:\n\n%v\n%s", finding, err, plan.PathIn(dir, finding.Plan), finding.Plan, closing(test, finding, nil))
	}
	return fmt.Sprintf("\n%v\nThe plan is saved as %s; commit it as a regression test.\n%s", finding, finding.Path, closing(test, finding, err))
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
