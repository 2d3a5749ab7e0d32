package props_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/reconcile"
)

// A recorder is a test that does not fail the real one.
type recorder struct {
	testing.TB
	output string
	failed bool
}

func (r *recorder) Name() string                    { return "TestMine/a case" }
func (r *recorder) Failed() bool                    { return r.failed }
func (r *recorder) Logf(format string, args ...any) { r.output += fmt.Sprintf(format, args...) }
func (r *recorder) Fatal(args ...any)               { r.Fatalf("%s", fmt.Sprint(args...)) }

func (r *recorder) Fatalf(format string, args ...any) {
	r.Logf(format, args...)
	r.failed = true
	runtime.Goexit()
}

// check runs props.Check with rapid's flags set, and also counts the worlds that it makes.
func check(t *testing.T, s props.Scenario, flags ...string) (r *recorder, worlds int) {
	for _, setting := range append([]string{"seed=1", "nofailfile=false"}, flags...) {
		name, value, _ := strings.Cut(setting, "=")
		f := flag.Lookup("rapid." + name)
		defer func(was string) { _ = f.Value.Set(was) }(f.Value.String())
		if err := f.Value.Set(value); err != nil {
			t.Fatal(err)
		}
	}
	database := s.World.Engines[0]
	s.World.Engines[0] = func(w engines.World) engines.Simulation {
		worlds++
		return database(w)
	}
	r = &recorder{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		props.Check(r, s)
	}()
	<-done
	return r, worlds
}

// ofFive is how many of five checks rapid runs.
func ofFive() int {
	if testing.Short() {
		return 1
	}
	return 5
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestCheckIsSilentOnSuccess(t *testing.T) {
	if r, worlds := check(t, scenario(nil), "checks=5"); r.failed || (r.output != "") != testing.Verbose() || worlds != ofFive() {
		t.Fatalf("%d worlds, and the output %q", worlds, r.output)
	}
}

func TestCheckSavesAFindingAndReplaysItFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	s := scenario(forgets)
	s.Steps = 2
	r, _ := check(t, s, "checks=100")
	saved, _ := filepath.Glob("testdata/TestMine_a_case/*.plan.yaml")
	if !r.failed || len(saved) != 1 {
		t.Fatalf("saved %v:\n%s", saved, r.output)
	}
	contains(t, r.output, "membership broke", "  1. ", "$ kubectl get pods", "> SHOW FRONTENDS;", "\n! db-", "      at reconcile/", saved[0], `-run '^TestMine$/^a case$'`)

	page, _ := os.ReadFile(strings.TrimSuffix(saved[0], ".plan.yaml") + ".html")
	contains(t, string(page), `id="chart"`, "go test -C")

	// It works from testdata itself too.
	if err := os.Rename(saved[0], "testdata/mine.plan.yaml"); err != nil {
		t.Fatal(err)
	}
	r, worlds := check(t, scenario(forgets))
	contains(t, fmt.Sprint(worlds, " ", r.output), "1 the saved plan testdata/mine.plan.yaml fails", "membership broke", "testdata/mine.html")
	if r, worlds := check(t, scenario(nil), "checks=5"); r.failed || worlds != 1+ofFive() {
		t.Fatalf("once mended, %d worlds and %q", worlds, r.output)
	}
}

func TestCheckPrintsAPlanThatItMayNotSave(t *testing.T) {
	t.Chdir(t.TempDir())
	s := scenario(forgets)
	s.Steps = 3
	r, _ := check(t, s, "checks=100", "nofailfile=true", "shrinktime=0s")
	contains(t, r.output, "driftsimPlan: 2", "  3. ", "The shrinking was cut short")
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Fatalf("wrote %v", files)
	}
}

func TestShrinkFindsThePlainestPlan(t *testing.T) {
	s := scenario(forgets)
	failed := run(t, s, "write", "restart fe", "stop *", "start *", "kill be[1]", "idle 5m", "rebuild be[2] force next=3s", "write")
	shrunk, err := props.Shrink(s, failed)
	if err != nil || fmt.Sprint(shrunk.Plan.Steps) != "[rebuild be[0]]" {
		t.Fatal(shrunk, err)
	}
}

func TestShrinkKeepsTheSameInvariant(t *testing.T) {
	// The last step alone is as short a failure, but of other invariants.
	s := scenario(func(core *reconcile.Core) { hurries(core); forgets(core) })
	shrunk, err := props.Shrink(s, run(t, s, "restart be next=5s", "write", "scale-in fe 1"))
	if err != nil || fmt.Sprint(shrunk.Invariants(), shrunk.Plan.Steps) != "[availability] [restart be]" {
		t.Fatal(shrunk, err)
	}
}
