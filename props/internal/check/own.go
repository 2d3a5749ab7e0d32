package check

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// Own returns the checker of a user's invariant: one for the very end, or else for every entry.
func Own(name string, atRest bool, holds func(*sim.World, client.Object) error) Checker {
	rule := own + name
	check := func(s *state.State, sheet *Sheet) {
		if s.Lives == 0 || s.Shape.Terminating() {
			return
		}
		sheet.Run(rule)
		if err := holds(s.World, s.Resource); err != nil {
			v := sheet.Break(rule, s.Ref, "%s %s is not as the invariant %q asks: %v", s.Ref.Kind, s.Ref.Name, name, err)
			v.Message, v.Key = err.Error(), Gist(s, err.Error())
		}
	}
	if atRest {
		return In(Healed, check)
	}
	return Always(func(s *state.State, _ sim.Entry, sheet *Sheet) { check(s, sheet) })
}
