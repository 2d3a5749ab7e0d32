package props

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/driftsim/driftsim/props/internal/report"
	"github.com/driftsim/driftsim/props/internal/run"
)

// A Summary is what came of a [Hunt]. As JSON, it can be carried to a [Merge].
type Summary struct {
	Runs, Steps int
	Elapsed     time.Duration // of virtual time
	// Digest hashes the trace of every run, but not those of the shrinker.
	Digest uint64
	// Coverage adds up that of each run.
	Coverage
	// Findings has one for each cause, in the order of their first runs.
	Findings []*Finding
	// Inconclusive has the runs that prove nothing, grouped likewise but not shrunk. A run
	// that only lacks what another had, such as an edit that changed something, is left out.
	Inconclusive []*Finding
	// Interrupted means that the context ended.
	Interrupted bool

	origin    origin
	shard     int
	sightings []sighting // by first run
}

// A sighting is the runs that failed in one way, and what the first of them shrank to.
// Several may shrink to one cause.
type sighting struct {
	cause string
	*Finding
}

// Passed reports whether every invariant is known to have held in every run, and there was one.
func (s *Summary) Passed() bool { return s.Runs > 0 && len(s.Findings)+len(s.Inconclusive) == 0 }

// Tried says how often each rule had something to judge, and what was not modelled or not compared.
func (s *Summary) Tried() string { return report.Coverage(s.Coverage) }

func newSummary() *Summary { return &Summary{Coverage: run.NewCoverage()} }

func (s *Summary) add(number int, r *Result) {
	// A sum, so that shards add up. The generator mixes in the run's number.
	digest := rand.NewPCG(r.Digest, uint64(number)).Uint64()
	s.include(&Summary{Runs: 1, Steps: len(r.Plan.Steps), Elapsed: r.Elapsed, Digest: digest, Coverage: r.Coverage})
}

func (s *Summary) include(other *Summary) {
	s.Runs, s.Steps, s.Elapsed, s.Digest = s.Runs+other.Runs, s.Steps+other.Steps, s.Elapsed+other.Elapsed, s.Digest+other.Digest
	run.Add(s.Coverage, other.Coverage)
}

// sight counts a run under its cause, if it has one. The finding is kept if it is the first.
func (s *Summary) sight(r *Result, finding *Finding) {
	if seen := s.sighting(r.cause()); seen != nil {
		seen.Runs++
	} else if !r.Passed() {
		finding.Runs = 1
		s.sightings = append(s.sightings, sighting{r.cause(), finding})
	}
	s.group()
}

func (s *Summary) sighting(cause string) *Finding {
	if i := slices.IndexFunc(s.sightings, func(seen sighting) bool { return seen.cause == cause }); i >= 0 {
		return s.sightings[i].Finding
	}
	return nil
}

// explains reports whether an earlier sighting shrank to the same cause.
func (s *Summary) explains(f *Finding) bool {
	return slices.ContainsFunc(s.sightings, func(seen sighting) bool { return seen.Result.cause() == f.cause() })
}

// group makes Findings and Inconclusive from the sightings.
func (s *Summary) group() {
	s.Findings, s.Inconclusive = nil, nil
	byCause := map[string]*Finding{}
	for _, seen := range s.sightings {
		cause := seen.Result.cause()
		switch {
		case byCause[cause] != nil:
			byCause[cause].Runs += seen.Runs
		case len(seen.Violations) > 0:
			byCause[cause] = new(*seen.Finding)
			s.Findings = append(s.Findings, byCause[cause])
		case seen.failsASearch() || s.Rules[seen.doubt.Rule] == 0:
			byCause[cause] = new(*seen.Finding)
			s.Inconclusive = append(s.Inconclusive, byCause[cause])
		}
	}
}
