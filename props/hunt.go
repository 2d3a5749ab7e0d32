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

// Hunt runs random plans. It groups those that fail by cause, and shrinks the first of each.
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
	summary := &Summary{Counts: map[string]int{}}
	if _, err := s.start(); err != nil {
		return summary, err
	}
	if err := c.validate(); err != nil {
		return summary, err
	}
	defer collectRarely()()
	plans, began := s.Plans(), time.Now()
	// A plan stands for the scenario and for this release's generator.
	summary.origin = origin{c.Seed, c.Runs, c.Shards, plans.Example(0).hash()}
	summary.shard = c.Shard

	run := func(t ticket) (*Result, error) { return runLean(s, plans.Example(t.seed), "") }
	final := func(r *Result) bool { return c.StopAtFirst && len(r.Violations) > 0 }
	for done := range inOrder(c.Workers, c.tickets(), run, final) {
		if done.err != nil {
			return summary, done.err
		}
		summary.add(done.input.run, done.result)
		if !done.result.Passed() {
			if err := c.examine(ctx, s, summary, done.input.run, done.result); err != nil {
				return summary, err
			}
		}
		if c.Progress != nil {
			c.Progress(summary)
		}
		summary.Interrupted = ctx.Err() != nil
		if summary.Interrupted || final(done.result) || c.For > 0 && time.Since(began) >= c.For {
			break
		}
	}
	return summary, nil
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

// A ticket is a run's number, from 1, and the seed of its plan.
type ticket struct{ run, seed int }

func (c Campaign) tickets() iter.Seq[ticket] {
	return func(yield func(ticket) bool) {
		seeds := rand.NewPCG(c.Seed, 0)
		for i := 0; c.Runs == 0 || i < c.Runs; i++ {
			if t := (ticket{i + 1, int(seeds.Uint64() >> 1)}); i%c.Shards == c.Shard && !yield(t) {
				return
			}
		}
	}
}

// examine files a run that did not pass. If none has failed like it, it is shrunk and saved.
func (c Campaign) examine(ctx context.Context, s Scenario, summary *Summary, run int, failed *Result) (err error) {
	defer summary.group()
	if seen := summary.sighting(failed.cause()); seen != nil {
		seen.Runs++
		return nil
	}
	finding := &Finding{Result: failed}
	if len(failed.Violations) > 0 {
		if finding, err = confirm(ctx, s, failed, c.Workers); err != nil {
			return err
		}
	}
	finding.Run, finding.Runs = run, 1
	known := summary.explains(finding)
	summary.sightings = append(summary.sightings, sighting{failed.cause(), finding})
	if !known && c.Dir != "" {
		err = finding.Save(c.Dir, c.Replay)
	}
	return err
}
