package props

import (
	"fmt"
	"slices"
)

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
