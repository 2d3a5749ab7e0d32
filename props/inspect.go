package props

import (
	"errors"

	"github.com/driftsim/driftsim/sim"
)

// anyInvariant cuts a run short at its first breach.
const anyInvariant = "*"

// Inspect is [Run], but stops at the first finding, and gives the world to look
// there or else at the end. Faults that last have not healed at a finding. The result
// is final by then: nothing that look does is judged. A world that has failed cannot be looked at.
func Inspect(s Scenario, plan Plan, look func(*sim.World, *Result) error) (*Result, error) {
	if look == nil {
		return nil, errors.New("props.Inspect: needs a function; Run takes none")
	}
	return runPlan(s, plan, anyInvariant, new(history), look)
}
