package search

import (
	"iter"

	"github.com/driftsim/driftsim/props/internal/plan"
)

// A Series is the plans of one search: three of a sweep's and then a random one, for as long as the sweep lasts.
type Series struct {
	generator *Generator
	swept     func() (plan.Plan, bool)
	// Close must be called at the end.
	Close func()
	taken int
}

// NewSeries returns one that has yet to begin.
func NewSeries(generator *Generator, sweep iter.Seq[plan.Plan]) *Series {
	next, stop := iter.Pull(sweep)
	return &Series{generator: generator, swept: next, Close: stop}
}

// Next uses the dice if it is the turn of a random plan.
func (s *Series) Next(dice plan.Dice) plan.Plan {
	s.taken++
	if s.taken%4 != 0 {
		if p, ok := s.swept(); ok {
			return p
		}
	}
	return s.generator.Draw(dice)
}
