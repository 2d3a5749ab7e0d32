package props

import (
	"encoding/binary"
	"hash/fnv"
	"math/rand/v2"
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
