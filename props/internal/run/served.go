package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/driftsim/driftsim/props/internal/check"
)

// An operator that is a sim.Command keeps real time. The world may be at rest
// while one of its timers is pending, and nothing shows whether one is.

const (
	// brief is the real time that an operator gets if nobody has said how long its timers are.
	brief = 2 * time.Second
	// firstWriteLimit is the real time that it gets to react to a new resource.
	firstWriteLimit = 20 * time.Second
)

// settled is a wait for rest, which holds until something happens.
type settled struct {
	digest   uint64
	lingered bool
}

// inspectPatiently gives a served operator real time to mend what looks wrong.
func (r *Runner) inspectPatiently(phase check.Phase) *check.Sheet {
	counts := func(v *check.Violation) bool { return r.excuseFor(v) == "" && Match(r.setup.Known, *v) == "" }
	wrong := false
	mended := r.settled.lingered && r.settled.digest == r.World.Digest() || r.World.Linger(cmp.Or(r.setup.Patience, brief), func() bool {
		r.AtRest = false
		r.Settle()
		fails := slices.ContainsFunc(r.inspect(phase).Violations, counts)
		wrong = wrong || fails
		return !fails
	})
	r.settled.lingered = r.settled.lingered || !mended
	if mended && wrong {
		r.Count("mended in real time")
	}
	sheet := r.inspect(phase)
	for _, v := range sheet.Violations {
		if r.setup.Patience == 0 && counts(v) {
			Doubt(v)
		}
	}
	return sheet
}

// Doubt turns a violation that a served operator had no time to mend into a reason for doubt.
func Doubt(v *check.Violation) {
	v.Message = fmt.Sprintf("%s looks broken: %s. A timer of the operator's may yet mend that; for a verdict, set the patience to its longest", v.Invariant, v.Message)
	v.Invariant, v.Rule, v.Key, v.Objects = check.Evidence, check.InTime, v.Rule, nil
}

func (r *Runner) outwaitTimers() {
	if r.setup.Thorough && !r.halted {
		r.World.Linger(r.setup.Patience, func() bool {
			r.Settle()
			return false
		})
		r.settled.lingered = true
	}
}
