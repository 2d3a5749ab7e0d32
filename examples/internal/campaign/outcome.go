package campaign

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/props"
)

type outcome struct {
	*props.Summary
	subject Subject
	wall    time.Duration
	sharded bool
}

func (o outcome) code() int {
	switch {
	case o.Interrupted && (o.sharded || o.Passed()): // a Job must run that shard again
		return cli.Interrupted
	case slices.ContainsFunc(o.Findings, func(f *props.Finding) bool { return f.Recurred > 0 || !o.served() }):
		return cli.Found
	case !o.Passed():
		return cli.Inconclusive
	}
	return cli.Held
}

func (o outcome) served() bool { return o.subject.Scenario.World.Command != nil }

func (o outcome) inconclusive() (runs int) {
	for _, f := range o.Inconclusive {
		runs += f.Runs
	}
	return runs
}

func (o outcome) writeText(out io.Writer) {
	if o.Interrupted {
		fmt.Fprint(out, "Interrupted after ")
	}
	fmt.Fprintf(out, "%s, %d steps, %s, %d inconclusive: %v of cluster time in %v. Digest %016x.\n",
		plural(o.Runs, "run"), o.Steps, plural(len(o.Findings), "finding"), o.inconclusive(), o.Elapsed.Round(time.Minute), o.wall.Round(time.Millisecond), o.Digest)
	for _, f := range slices.Concat(o.Findings, o.Inconclusive) {
		fmt.Fprintf(out, "\n== In %s, first in run %d\n", plural(f.Runs, "run"), f.Run)
		cli.PrintFinding(out, f, o.subject.Replay)
	}
	if o.Passed() {
		fmt.Fprint(out, "\nEvery invariant held. ")
		if o.served() {
			fmt.Fprint(out, "A served operator's runs are not deterministic. ")
		}
		cli.PrintCounts(out, o.Summary)
		o.writeRates(out)
	}
}

// writeRates tells whether the pass means much.
func (o outcome) writeRates(out io.Writer) {
	requests := 0
	for what, n := range o.Counts {
		if strings.HasPrefix(what, "request ") {
			requests += n
		}
	}
	share := func(n, of int) string {
		return fmt.Sprintf("%d of %d (%.0f %%)", n, of, 100*float64(n)/float64(max(of, 1)))
	}
	if fmt.Fprintln(out); requests > 0 {
		fmt.Fprintf(out, "Requests that ended in Succeed: %s\n", share(o.Counts["request Succeed"], requests))
	}
	for _, kind := range [...]string{"without faults", "with only a lack of room", "with faults"} {
		fmt.Fprintf(out, "Runs %s that needed an excuse: %s\n", kind, share(o.Counts["run "+kind+", excused"], o.Counts["run "+kind]))
	}
}

// JSON is what -json prints.
type JSON struct {
	Runs           int           `json:"runs"`
	Steps          int           `json:"steps"`
	Inconclusive   int           `json:"inconclusive"`
	VirtualSeconds float64       `json:"virtualSeconds"`
	WallSeconds    float64       `json:"wallSeconds"`
	Digest         string        `json:"digest"`
	Findings       []jsonFinding `json:"findings"`
	props.Coverage
	Interrupted bool `json:"interrupted,omitempty"`
	// These are for -merge.
	Flaw  string         `json:"flaw,omitempty"`
	Shard *props.Summary `json:"shard,omitempty"`
}

type jsonFinding struct {
	Invariants []string `json:"invariants"`
	Seed       uint64   `json:"seed"`
	Steps      int      `json:"steps"`
	Plan       string   `json:"plan"`
	Message    string   `json:"message"`
	FirstRun   int      `json:"firstRun"`
	Runs       int      `json:"runs"`
}

func (o outcome) writeJSON(out io.Writer) error {
	summary := JSON{
		Runs: o.Runs, Steps: o.Steps, Inconclusive: o.inconclusive(), VirtualSeconds: o.Elapsed.Seconds(), WallSeconds: o.wall.Seconds(),
		Digest: fmt.Sprintf("%016x", o.Digest), Findings: []jsonFinding{}, Coverage: o.Coverage, Interrupted: o.Interrupted, Flaw: o.subject.Flaw,
	}
	if o.sharded {
		summary.Shard = o.Summary
	}
	for _, f := range o.Findings {
		var messages []string
		for _, v := range f.Violations {
			messages = append(messages, v.Invariant+": "+strings.TrimSpace(v.Message))
		}
		summary.Findings = append(summary.Findings, jsonFinding{f.Invariants(), f.Plan.Seed, len(f.Plan.Steps), f.Path, strings.Join(messages, "\n"), f.Run, f.Runs})
	}
	return json.NewEncoder(out).Encode(summary)
}
