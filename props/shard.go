package props

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// origin is what the shards of one campaign have in common.
type origin struct {
	Seed      uint64 `json:"seed"`
	Runs      int    `json:"runs"`
	Shards    int    `json:"shards"`
	FirstPlan string `json:"firstPlan"`
}

// Merge returns what one process would have found, given the summary of each shard.
// The error names a shard that is missing, repeated, interrupted or of another campaign.
// An interrupted shard that has been run again, as a Job does, is passed over.
func Merge(shards ...*Summary) (*Summary, error) {
	if len(shards) == 0 {
		return nil, errors.New("there are no shards to merge")
	}
	all := shards
	shards = slices.DeleteFunc(slices.Clone(all), func(s *Summary) bool {
		return s.Interrupted && slices.ContainsFunc(all, func(again *Summary) bool {
			return !again.Interrupted && again.shard == s.shard && again.origin == s.origin
		})
	})
	if err := checkShards(shards); err != nil {
		return nil, err
	}
	merged := newSummary()
	merged.origin = shards[0].origin
	merged.origin.Shards = 1
	var sightings []sighting
	for _, shard := range shards {
		merged.include(shard)
		sightings = append(sightings, shard.sightings...)
	}
	slices.SortFunc(sightings, func(a, b sighting) int { return cmp.Compare(a.Run, b.Run) })
	for _, seen := range sightings {
		if first := merged.sighting(seen.cause); first != nil {
			first.Runs += seen.Runs
		} else {
			merged.sightings = append(merged.sightings, sighting{seen.cause, new(*seen.Finding)})
		}
	}
	merged.group()
	return merged, nil
}

func checkShards(shards []*Summary) error {
	first, given := shards[0], map[int]int{}
	var errs []error
	for _, s := range shards {
		switch name := fmt.Sprintf("shard %d/%d", s.shard, s.origin.Shards); {
		case s.origin != first.origin:
			return fmt.Errorf("%s is not of the same campaign as shard %d/%d: the seed, the runs, the shards, the scenario or the release differ", name, first.shard, first.origin.Shards)
		case s.Interrupted:
			errs = append(errs, fmt.Errorf("%s was interrupted after %d runs; run it again", name, s.Runs))
		case given[s.shard] == 1:
			errs = append(errs, fmt.Errorf("%s is repeated", name))
		}
		given[s.shard]++
	}
	const enough = 20
	for i := 0; i < first.origin.Shards && len(errs) < enough; i++ {
		if given[i] == 0 {
			errs = append(errs, fmt.Errorf("shard %d/%d is missing", i, first.origin.Shards))
		}
	}
	return errors.Join(errs...)
}

type savedSummary struct {
	Campaign    origin          `json:"campaign"`
	Shard       int             `json:"shard"`
	Interrupted bool            `json:"interrupted,omitempty"`
	Runs        int             `json:"runs"`
	Steps       int             `json:"steps"`
	Elapsed     time.Duration   `json:"elapsed"`
	Digest      uint64          `json:"digest,string"`
	Sightings   []savedSighting `json:"sightings"`
	Coverage
}

type savedSighting struct {
	Cause      string      `json:"cause"`
	Run        int         `json:"run"`
	Runs       int         `json:"runs"`
	Recurred   int         `json:"recurred"`
	Replays    int         `json:"replays"`
	Plan       string      `json:"plan"`
	Violations []Violation `json:"violations,omitempty"`
	Doubt      Violation   `json:"doubt,omitzero"`
	Report     string      `json:"report"`
}

// MarshalJSON keeps the plan, the violations and the report of each finding. For more, run its plan.
func (s *Summary) MarshalJSON() ([]byte, error) {
	saved := savedSummary{s.origin, s.shard, s.Interrupted, s.Runs, s.Steps, s.Elapsed, s.Digest, nil, s.Coverage}
	for _, f := range s.sightings {
		saved.Sightings = append(saved.Sightings, savedSighting{f.cause, f.Run, f.Runs, f.Recurred, f.Replays, f.Plan.String(), f.Violations, f.doubt, f.String()})
	}
	return json.Marshal(saved)
}

// UnmarshalJSON reads what MarshalJSON of the same release wrote.
func (s *Summary) UnmarshalJSON(data []byte) error {
	var saved savedSummary
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	if saved.Shard < 0 || saved.Shard >= saved.Campaign.Shards {
		return errors.New("not the summary of a campaign")
	}
	*s = Summary{
		Runs: saved.Runs, Steps: saved.Steps, Elapsed: saved.Elapsed, Digest: saved.Digest, Coverage: saved.Coverage,
		Interrupted: saved.Interrupted, origin: saved.Campaign, shard: saved.Shard,
	}
	for _, f := range saved.Sightings {
		plan, err := ParsePlan([]byte(f.Plan))
		if err != nil {
			return fmt.Errorf("the plan of run %d: %w", f.Run, err)
		}
		result := &Result{Plan: plan, Violations: f.Violations, Inconclusive: f.Doubt.Message, doubt: f.Doubt}
		s.sightings = append(s.sightings, sighting{f.Cause, &Finding{Result: result, Run: f.Run, Runs: f.Runs, Recurred: f.Recurred, Replays: f.Replays, report: f.Report}})
	}
	s.group()
	return nil
}
