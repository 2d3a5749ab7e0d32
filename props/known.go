package props

import (
	"errors"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/sim"
)

// known reports whether the scenario declares a breach, and counts it if so.
func (j *judge) known(invariant, message string) bool {
	for _, finding := range j.scenario.Known {
		if strings.Contains(invariant+": "+message, finding) {
			j.result.Counts["known: "+finding] = 1
			return true
		}
	}
	return false
}

// unknown returns the message of a world's error, or "" if it is known. Where
// the error lists several failing reconciles or leaked goroutines, each is judged alone.
func (j *judge) unknown(err error) string {
	type joined interface{ Unwrap() []error }
	head, causes := "", []error{err}
	if wrapper, ok := err.(joined); ok && (errors.Is(err, sim.ErrFailing) || errors.Is(err, sim.ErrLeak)) {
		if list, ok := wrapper.Unwrap()[len(wrapper.Unwrap())-1].(joined); ok {
			causes = slices.Clone(list.Unwrap())
			head = strings.TrimSuffix(err.Error(), errors.Join(causes...).Error())
		}
	}
	if causes = slices.DeleteFunc(causes, func(cause error) bool { return j.known(convergence, head+cause.Error()) }); len(causes) == 0 {
		return ""
	}
	return head + errors.Join(causes...).Error()
}
