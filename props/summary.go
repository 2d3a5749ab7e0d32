package props

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"time"
)

// A Summary is what came of a [Hunt]. As JSON, it can be carried to a [Merge].
type Summary struct {
	Runs, Steps int
	Elapsed     time.Duration // of virtual time
	// Digest hashes the trace of every run, but not those of the shrinker.
	Digest uint64
	// Counts adds up [Result.Counts].
	Counts map[string]int
	// Findings has one for each cause, in the order of their first runs.
	Findings []*Finding
	// Inconclusive has the runs that prove nothing, grouped likewise but not shrunk.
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

// Passed reports whether every invariant is known to have held in every run.
func (s *Summary) Passed() bool { return len(s.sightings) == 0 }

func (s *Summary) add(run int, r *Result) {
	// A sum, so that shards add up. The generator mixes in the run's number.
	digest := rand.NewPCG(r.Digest, uint64(run)).Uint64()
	s.include(&Summary{Runs: 1, Steps: len(r.Plan.Steps), Elapsed: r.Elapsed, Digest: digest, Counts: r.Counts})
}

func (s *Summary) include(other *Summary) {
	s.Runs, s.Steps, s.Elapsed, s.Digest = s.Runs+other.Runs, s.Steps+other.Steps, s.Elapsed+other.Elapsed, s.Digest+other.Digest
	for what, n := range other.Counts {
		s.Counts[what] += n
	}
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
		if first := byCause[cause]; first != nil {
			first.Runs += seen.Runs
		} else if byCause[cause] = new(*seen.Finding); len(seen.Violations) > 0 {
			s.Findings = append(s.Findings, byCause[cause])
		} else {
			s.Inconclusive = append(s.Inconclusive, byCause[cause])
		}
	}
}

var (
	details     = regexp.MustCompile(`(?s)[;\n].*`)
	particulars = regexp.MustCompile(`(\S*\d\S*( |$))+`) // the names of pods and requests, counts, times
)

// cause is what failures that are alike have in common: the first message, without its particulars.
func (r *Result) cause() string {
	message := r.Inconclusive
	if len(r.Violations) > 0 {
		message = r.Violations[0].Invariant + ": " + r.Violations[0].Message
	}
	return particulars.ReplaceAllString(details.ReplaceAllString(message, ""), "* ")
}
