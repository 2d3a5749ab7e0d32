package props

import (
	"cmp"
	"fmt"
	"maps"
	"time"
)

// An operator that is a sim.Command keeps real time. The world may be at rest
// while one of its timers is pending, and nothing shows whether one is.

const (
	// brief is the real time that an operator gets if nobody has said how long its timers are.
	brief = 2 * time.Second
	// firstWordLimit is the real time that it gets to react to a new resource.
	firstWordLimit = 20 * time.Second
)

func (s Scenario) served() bool { return s.World.Command != nil }

// settled is the outcome of a wait for rest, which holds until something happens.
type settled struct {
	digest   uint64
	err      error
	lingered bool
}

func (r *runner) settle() error {
	if !r.scenario.served() || r.settled.digest != r.world.Digest() {
		err := r.world.Settle()
		r.settled = settled{digest: r.world.Digest(), err: err}
	}
	return r.settled.err
}

// patiently makes checks of a world at rest. If they would fail, a served operator first gets real time to mend it.
func (r *runner) patiently(check func()) {
	if !r.scenario.served() {
		check()
		return
	}
	wrong := false
	mended := r.settled.lingered && r.settled.digest == r.world.Digest() || r.world.Linger(cmp.Or(r.scenario.Patience, brief), func() bool {
		_ = r.settle() // check reads the error
		fails := r.wouldFail(check)
		wrong = wrong || fails
		return !fails
	})
	if r.settled.lingered = r.settled.lingered || !mended; mended && wrong {
		r.count("mended in real time")
	}
	r.doubt = r.restsOnTimers
	check()
	r.doubt = nil
}

// wouldFail makes checks, and keeps no record of them.
func (r *runner) wouldFail(check func()) (fails bool) {
	counts, inconclusive := maps.Clone(r.result.Counts), r.result.Inconclusive
	r.doubt = func(string, string) bool { fails = true; return true }
	check()
	r.doubt, r.result.Counts, r.result.Inconclusive = nil, counts, inconclusive
	return fails
}

// restsOnTimers makes a breach at rest inconclusive, if a timer longer than the wait might yet mend it.
// That is not so of a member that has outlived its pod or never joined: the operator cannot reach the database.
func (r *runner) restsOnTimers(invariant, message string) bool {
	if r.scenario.Patience > 0 || invariant == membership {
		return false
	}
	r.result.Inconclusive = cmp.Or(r.result.Inconclusive, fmt.Sprintf(
		"%s looks broken after %v of real time: %s. A timer of the operator's may yet mend that; for a verdict, set the patience to its longest", invariant, brief, message))
	return true
}
