package props

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/search"
)

// A Campaign says how much to search, and how. Its Seed, Runs and shard decide
// the outcome; the number of workers does not.
type Campaign struct {
	Seed uint64
	// Runs is how many plans to run, in all shards together. The default is 100,
	// or no limit if For is set.
	Runs int
	// For is the real time after which no more runs count.
	For time.Duration
	// StopAtFirst ends the campaign with its first finding.
	StopAtFirst bool

	// Workers is how many worlds run at once. The default is GOMAXPROCS, or 1 for a Command.
	// Use 1 if the operator, an action or an invariant keeps state in a global variable.
	Workers int
	// Shard, which counts from 0, takes every Shards-th run. See [Merge].
	Shard, Shards int

	// Dir, if it is set, gets the plan and the page of each finding as soon as it is shrunk.
	// If the operator crashes the process, the plans that were under way are left there.
	Dir string
	// Replay, if it is set, returns the command that replays a saved plan, for its page to show.
	Replay func(path string) string
	// Progress, if it is set, is called after each run. It must not keep the summary.
	Progress func(*Summary)
}

const (
	defaultRuns = 100
	maxWorkers  = 4096
)

// Hunt runs many plans. It groups those that fail by their first rule, and shrinks the first of each.
//
// When ctx ends, Hunt returns what it has, marked as interrupted. It does so beside an error too.
func Hunt(ctx context.Context, s Scenario, c Campaign) (*Summary, error) {
	if c.For == 0 {
		c.Runs = cmp.Or(c.Runs, defaultRuns)
	}
	if s.served() {
		c.Workers = cmp.Or(c.Workers, 1) // copies of a process may want the same port
	}
	c.Workers, c.Shards = cmp.Or(c.Workers, runtime.GOMAXPROCS(0)), cmp.Or(c.Shards, 1)
	summary := newSummary()
	tester, err := s.searcher()
	if err := cmp.Or(err, c.validate()); err != nil {
		return summary, err
	}
	defer search.CollectRarely()()
	defer tester.guard(c.Dir)()
	began := time.Now()
	// A plan stands for the scenario and for this release's generator.
	summary.origin = origin{c.Seed, c.Runs, c.Shards, plan.Hash(tester.generator(ctx).Draw(dice(0, 0)))}
	summary.shard = c.Shard

	running, stop := context.WithCancel(ctx)
	defer stop()
	run := func(t ticket) (*Result, error) { return tester.run(running, t.plan, tester.options(false)) }
	final := func(r *Result) bool { return c.StopAtFirst && len(r.Violations) > 0 }
	for done := range search.InOrder(c.Workers, c.tickets(running, tester), run, final) {
		if running.Err() != nil {
			break
		}
		if summary.Runs == 0 && c.For > 0 { // one run always counts
			limit := time.AfterFunc(c.For-time.Since(began), stop)
			defer limit.Stop()
		}
		err = done.Err
		if err == nil {
			err = c.examine(ctx, tester, summary, done.Input.run, done.Output)
		}
		if err != nil || ctx.Err() != nil || final(done.Output) || c.For > 0 && time.Since(began) >= c.For {
			stop() // the runs that are under way
			break
		}
	}
	summary.Interrupted = ctx.Err() != nil
	for _, f := range summary.Inconclusive {
		if f.Path == "" && c.Dir != "" { // only now is it known that no run has what it lacks
			err = errors.Join(err, f.Save(c.Dir, c.Replay))
		}
	}
	return summary, err
}

func (c Campaign) validate() error {
	switch {
	case c.Runs < 0 || c.For < 0 || c.Workers < 0:
		return errors.New("props.Campaign: Runs, For and Workers must not be negative")
	case c.Workers > maxWorkers:
		return fmt.Errorf("props.Campaign: %d workers are over the limit of %d; one for each core is best", c.Workers, maxWorkers)
	case c.StopAtFirst && c.Shards > 1:
		return errors.New("props.Campaign: shards cannot stop at the first finding, since none knows of another's")
	case c.Shard < 0 || c.Shard >= c.Shards:
		return fmt.Errorf("props.Campaign: there is no shard %d of %d; they count from 0", c.Shard, c.Shards)
	}
	return nil
}

// A ticket is a plan and the number of its run, from 1.
type ticket struct {
	run  int
	plan Plan
}

func (c Campaign) tickets(ctx context.Context, t *tester) iter.Seq[ticket] {
	return func(yield func(ticket) bool) {
		plans := t.series(ctx, uint64(dice(c.Seed, 0)(1<<30)))
		defer plans.Close()
		for i := 0; c.Runs == 0 || i < c.Runs; i++ {
			next := ticket{i + 1, plans.Next(dice(c.Seed, i+1))}
			if i%c.Shards == c.Shard && !yield(next) {
				return
			}
		}
	}
}

func dice(seed uint64, run int) plan.Dice {
	return rand.New(rand.NewPCG(rand.NewPCG(seed, uint64(run)).Uint64(), seed)).IntN
}

// examine files a run. If it has failed like none before, it is shrunk and saved.
func (c Campaign) examine(ctx context.Context, t *tester, summary *Summary, run int, result *Result) (err error) {
	finding := &Finding{Result: result}
	isNew := !result.Passed() && summary.sighting(result.cause()) == nil
	if isNew {
		finding, err = t.confirm(ctx, ctx, result, c.Workers)
	}
	if err != nil {
		return err
	}
	finding.Run = run
	if isNew && result.failsASearch() && !summary.explains(finding) && c.Dir != "" {
		err = finding.Save(c.Dir, c.Replay)
	}
	summary.add(run, result)
	summary.sight(result, finding)
	if c.Progress != nil && err == nil {
		c.Progress(summary)
	}
	return err
}
