package props_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/driftsim/driftsim/props"
)

// TestCrashingOperator ends its process, so it runs only for the test below.
func TestCrashingOperator(t *testing.T) {
	if os.Getenv("CRASHING_OPERATOR") == "" {
		t.Skip()
	}
	s := things(statefulSet(), inMode("fast", func(pass) error {
		go panic("on a goroutine of its own")
		return nil
	}))
	s.Actions = []props.Action{props.Set("spec.mode", "fast")}
	props.Check(t, s)
}

func TestACrashOfTheProcessLeavesItsPlan(t *testing.T) {
	command := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run", "TestCrashingOperator")
	command.Dir, command.Env = t.TempDir(), append(os.Environ(), "CRASHING_OPERATOR=1")
	output, _ := command.CombinedOutput()
	contains(t, string(output), "panic: on a goroutine of its own")
	left := must(filepath.Glob(filepath.Join(command.Dir, "testdata", "TestCrashingOperator", "*.plan.yaml")))
	if len(left) != 1 {
		t.Fatalf("it left %q", left)
	}
	contains(t, must(props.ParsePlan(must(os.ReadFile(left[0])))).String(), `set spec.mode "fast"`)
}

func TestAPassLeavesNoFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	r, _ := check(t, scenario(nil), "checks=1")
	if files := must(os.ReadDir(".")); r.failed || len(files) > 0 {
		t.Error(r.output, files)
	}
}

// endless keeps a run busy for as long as its world lasts.
func endless(begun func()) props.Scenario {
	return things(statefulSet(), func(p pass) error {
		for begun(); p.ctx.Err() == nil; {
			time.Sleep(time.Microsecond)
		}
		return nil
	})
}

func TestARunHasALimitInRealTime(t *testing.T) {
	s := endless(func() {})
	s.Timeout = 50 * time.Millisecond
	contains(t, runThing(t, s).String(), "Inconclusive: the run took too long: over 50ms of real time", "props.Scenario.Timeout")
}

func TestAnInterruptEndsTheRunThatIsUnderWay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	begun := make(chan struct{}, 100) // a context that is made outside a world cannot be ended inside it
	go func() { <-begun; cancel() }()
	s := endless(func() { begun <- struct{}{} })
	s.Timeout = time.Hour
	if summary, err := props.Hunt(ctx, s, props.Campaign{}); err != nil || !summary.Interrupted || summary.Runs > 0 {
		t.Fatal(summary, err)
	}
}

func TestNoMessageIsLongerThanAScreen(t *testing.T) {
	long := strings.Repeat(strings.Repeat("word ", 1000)+"\n", 300)
	for _, do := range []work{func(pass) error { return errors.New(long) }, func(pass) error { panic(long) }} {
		result := runThing(t, things(statefulSet(), do))
		if report := result.String(); len(result.Violations) == 0 || len(result.Violations[0].Message) > 4000 || len(report) > 8000 {
			t.Errorf("the report has %d bytes:\n%.2000s", len(report), report)
		}
	}
}
