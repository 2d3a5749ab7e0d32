package props

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"
)

// A Summary is what came of a [Hunt].
type Summary struct {
	Runs, Steps int
	Elapsed     time.Duration // of virtual time
	// Digest hashes the trace of every run, but not those of the shrinker.
	Digest uint64
	// Counts adds up [Result.Counts].
	Counts       map[string]int
	Inconclusive []*Result
	// Finding is the first plan that broke an invariant, shrunk, or nil.
	Finding *Finding
}

// A Finding is the result of a shrunk plan that has been replayed.
type Finding struct {
	*Result
	// Recurred counts the Replays in which it broke the same invariant. Unless
	// they are equal, the operator is not deterministic: it may act in map order.
	Recurred, Replays int
}

func (f *Finding) String() string {
	if f.Recurred == f.Replays {
		return f.Result.String()
	}
	return fmt.Sprintf("%v\nIt recurred in only %d of %d replays, so the operator is not deterministic. Does it act in map order?\n", f.Result, f.Recurred, f.Replays)
}

// Hunt runs up to that many random plans, and stops at the first finding. The
// same seed gives the same plans.
func Hunt(s Scenario, seed uint64, runs int) (Summary, error) {
	if _, err := s.start(); err != nil {
		return Summary{}, err
	}
	summary := Summary{Counts: map[string]int{}}
	plans, seeds, digest := s.Plans(), rand.NewPCG(seed, 0), fnv.New64a()
	for summary.Runs < runs && summary.Finding == nil {
		result, err := Run(s, plans.Example(int(seeds.Uint64()>>1)))
		if err != nil {
			return summary, err
		}
		digest.Write(binary.BigEndian.AppendUint64(nil, result.Digest))
		summary.Runs, summary.Steps, summary.Digest = summary.Runs+1, summary.Steps+len(result.Plan.Steps), digest.Sum64()
		summary.Elapsed += result.Elapsed
		for what, n := range result.Counts {
			summary.Counts[what] += n
		}
		if len(result.Violations) > 0 {
			if summary.Finding, err = confirm(s, result, func() bool { return true }); err != nil {
				return summary, err
			}
		} else if result.Inconclusive != "" {
			summary.Inconclusive = append(summary.Inconclusive, result)
		}
	}
	return summary, nil
}

// confirm shrinks a failed result, and replays what is left.
func confirm(s Scenario, failed *Result, timeLeft func() bool) (*Finding, error) {
	shrunk, err := shrink(s, failed, timeLeft)
	if err != nil {
		return nil, err
	}
	finding := &Finding{Result: shrunk, Replays: 3}
	for range finding.Replays {
		again, err := Run(s, shrunk.Plan)
		if err != nil {
			return nil, err
		}
		if slices.Contains(again.Invariants(), failed.Violations[0].Invariant) {
			finding.Recurred++
		}
	}
	return finding, nil
}
