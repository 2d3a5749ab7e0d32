// Package mysql_test runs one admin driver against real mysqld processes and
// against the model, and compares all that can be seen after each step.
package mysql_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/driftsim/driftsim/examples/internal/mysqld"
)

var (
	record = flag.Bool("record", false, "write what the real servers answer to testdata")
	count  = flag.Int("sequences", 100, "how many generated sequences to run live")
)

const (
	recorded = 12 // generated sequences have a file
	inShort  = 4  // run live under -short
)

// stories reach what a random sequence seldom does.
var stories = map[string]string{
	"terminated-while-waiting": "stop-receivers, write, terminate 0, repair, write, start 0, repair",
	"shutdown-acknowledges":    "stop-receivers, write, shutdown 0",
	"failed-clone":             "leave 2, clone 2, join 2, join 2",
	"clone-while-waiting":      "wipe 1, wipe 2, write, start 1, join 1, start 2, join 1, join 1, write",
	"failover":                 "kill 0, repair, write, start 0, repair, write",
	"unacknowledged-write":     "stop-receivers, write, write, kill 0, repair, write, start 0, repair, join 0, join 0, write",
	"deposed-while-waiting":    "hide 0, repair, write, show 0, repair, repair, join 0, join 0, write",
	"unapplied-relay-log":      "stop-applier 1, stop-receiver 2, write, kill 0, kill 1, start 1, repair, write",
	"wiped-primary":            "wipe 0, start 0, repair, join 0, join 0, write",
	"errant-transaction":       "wipe 2, start 2, insert 2, join 2, join 2, insert 2",
	"down-to-one":              "leave 2, leave 1, write, kill 0, start 0, repair, write",
}

func file(name string) string { return filepath.Join("testdata", name+".txt") }

func TestModelGivesTheRecordedAnswers(t *testing.T) {
	files, _ := filepath.Glob(file("*"))
	if len(files) != len(stories)+recorded {
		t.Fatalf("testdata has %d files, want %d: run the live tests with -record", len(files), len(stories)+recorded)
	}
	for _, name := range files {
		t.Run(filepath.Base(name), func(t *testing.T) {
			text, err := os.ReadFile(name)
			check(t, err)
			var taken []string
			for line := range strings.Lines(string(text)) {
				if step, _, _ := strings.Cut(line, ":"); line[0] != '\t' {
					taken = append(taken, step)
				}
			}
			steps, err := parseSteps(strings.Join(taken, ","))
			check(t, err)
			if diff := cmp.Diff(string(text), transcript(simulate(t, steps))); diff != "" {
				t.Errorf("-MySQL +model:\n%s", diff)
			}
		})
	}
}

func TestModelAgreesWithMySQL(t *testing.T) {
	mysqld.Need(t)
	var running sync.WaitGroup
	defer running.Wait()
	// Not t.Parallel, which would run no more at once than there are cores.
	compare := func(name string, steps []step, keep bool) {
		l := <-lanes
		running.Go(func() {
			defer func() { lanes <- l }()
			t.Run(name, func(t *testing.T) { compareLive(t, l, name, steps, keep && *record) })
		})
	}
	for name, story := range stories {
		steps, err := parseSteps(story)
		check(t, err)
		compare(name, steps, true)
	}
	if testing.Short() {
		*count = min(*count, inShort)
	}
	for seed := range *count {
		compare(fmt.Sprintf("seed-%02d", seed), sequences.Example(seed), seed < recorded)
	}
}

// A sequence that times out is started once more, but only so many are.
const maxRetries = 3

var retries atomic.Int32

// timedOut reports whether the last step ran into the driver's limit on a statement.
// On a starved machine any statement may. One that really hangs does so each time.
func timedOut(frames []frame) bool {
	outcome := frames[len(frames)-1][0]
	return strings.Contains(outcome, "deadline exceeded") || strings.Contains(outcome, "bad connection")
}

// wholeLines keeps a diff from cutting lines into words.
var wholeLines = cmp.Comparer(func(a, b string) bool { return a == b })

func compareLive(t *testing.T, l *lane, name string, steps []step, keep bool) {
	first, err := parseSteps(founding)
	check(t, err)
	steps = append(first, steps...)
	want := simulate(t, steps)
	defer func() {
		for server := range size {
			if t.Failed() {
				l.kill(server)
			}
		}
	}()
	got := l.run(t, steps, want)
	if timedOut(got) && !timedOut(want[:len(got)]) && retries.Add(1) <= maxRetries {
		t.Logf("starting again after %s", got[len(got)-1][0])
		got = l.run(t, steps, want)
	}
	last := len(got) - 1
	if diff := cmp.Diff(got[last], want[last], wholeLines); diff != "" {
		t.Fatalf("after\n%s-MySQL +model:\n%s", transcript(got[:last]), diff)
	}
	if t.Logf("%d steps", len(got)); keep {
		check(t, os.WriteFile(file(name), []byte(transcript(got)), 0o644))
	}
}

func TestACloneOutlastsItsStatement(t *testing.T) {
	mysqld.Need(t)
	l := <-lanes
	defer func() { lanes <- l }()
	p := l.begin(t)
	for _, s := range []step{{"repair", 0}, {"insert", 0}} {
		check(t, p.take(s))
	}
	check(t, p.exec(1, "SET GLOBAL clone_block_ddl = ON"))
	release := holdDDL(t, p)
	check(t, p.take(step{"join", 1}))
	if err := p.take(step{"join", 1}); err == nil || err.Error() != "it is being cloned" {
		t.Fatalf("the second call gives %v", err)
	}
	release()
	select {
	case <-l.servers[1].Exited:
	case <-time.After(3 * patience):
		t.Fatalf("the clone does not end:\n%s", mysqld.Log(l.disks[1]))
	}
	l.start(1)
	if state := p.describe(1); !strings.HasSuffix(state, "rows=[1]") {
		t.Errorf("after the clone: %s", state)
	}
}

// holdDDL keeps a DDL statement running on server 0, for a clone to wait for.
func holdDDL(t *testing.T, p *player) (release func()) {
	go func() { _ = p.exec(0, "SET sql_log_bin = 0", "CREATE TABLE demo.slow SELECT SLEEP(600)") }() // it ends by being killed
	db := p.open(0)
	t.Cleanup(func() { _ = db.Close() })
	for began := time.Now(); time.Since(began) < patience; time.Sleep(50 * time.Millisecond) {
		rows, err := mysqld.Query(db, "SELECT ID FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep'")
		if check(t, err); len(rows) > 0 {
			return func() { check(t, p.exec(0, "KILL "+rows[0]["ID"])) }
		}
	}
	t.Fatal("the statement does not start")
	return nil
}
