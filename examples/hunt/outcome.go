package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/examples/internal/cli"
	"github.com/driftsim/driftsim/examples/internal/flaws"
	"github.com/driftsim/driftsim/props"
)

type outcome struct {
	props.Summary
	flaw flaws.Flaw
	wall time.Duration
	path string // of the finding's plan
}

func (o outcome) code() int {
	switch {
	case o.Finding != nil:
		return cli.Found
	case len(o.Inconclusive) > 0:
		return cli.Inconclusive
	}
	return cli.Held
}

func (o outcome) writeText(out io.Writer) {
	fmt.Fprintf(out, "%d runs, %d steps, %d inconclusive: %v of cluster time in %v. Digest %016x.\n\n",
		o.Runs, o.Steps, len(o.Inconclusive), o.Elapsed.Round(time.Minute), o.wall.Round(time.Millisecond), o.Digest)
	switch {
	case o.Finding != nil && o.path == "":
		fmt.Fprintf(out, "%v\nThe plan could not be saved. It is:\n\n%v", o.Finding, o.Finding.Plan)
	case o.Finding != nil:
		fmt.Fprintf(out, "%v\n%s", o.Finding, cli.Replay(o.flaw, o.path))
	case len(o.Inconclusive) > 0:
		fmt.Fprint(out, o.Inconclusive[0])
	default:
		fmt.Fprintln(out, "Every invariant held. This is how often each thing happened:")
		for _, what := range slices.Sorted(maps.Keys(o.Counts)) {
			fmt.Fprintf(out, "%9d  %s\n", o.Counts[what], what)
		}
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
	fmt.Fprintf(out, "\nRequests that ended in Succeed: %s\n", share(o.Counts["request Succeed"], requests))
	for _, kind := range [...]string{"without faults", "with only a lack of room", "with faults"} {
		fmt.Fprintf(out, "Runs %s that needed an excuse: %s\n", kind, share(o.Counts["run "+kind+", excused"], o.Counts["run "+kind]))
	}
}

type jsonSummary struct {
	Runs           int            `json:"runs"`
	Steps          int            `json:"steps"`
	Inconclusive   int            `json:"inconclusive"`
	VirtualSeconds float64        `json:"virtualSeconds"`
	WallSeconds    float64        `json:"wallSeconds"`
	Digest         string         `json:"digest"`
	Findings       []jsonFinding  `json:"findings"`
	Counts         map[string]int `json:"counts"`
}

type jsonFinding struct {
	Invariants []string `json:"invariants"`
	Seed       uint64   `json:"seed"`
	Steps      int      `json:"steps"`
	Plan       string   `json:"plan"`
	Message    string   `json:"message"`
}

func (o outcome) writeJSON(out io.Writer) error {
	summary := jsonSummary{
		Runs: o.Runs, Steps: o.Steps, Inconclusive: len(o.Inconclusive), VirtualSeconds: o.Elapsed.Seconds(), WallSeconds: o.wall.Seconds(),
		Digest: fmt.Sprintf("%016x", o.Digest), Findings: []jsonFinding{}, Counts: o.Counts,
	}
	if f := o.Finding; f != nil {
		var messages []string
		for _, v := range f.Violations {
			messages = append(messages, v.Invariant+": "+strings.TrimSpace(v.Message))
		}
		summary.Findings = append(summary.Findings, jsonFinding{f.Invariants(), f.Plan.Seed, len(f.Plan.Steps), o.path, strings.Join(messages, "\n")})
	}
	return json.NewEncoder(out).Encode(summary)
}
