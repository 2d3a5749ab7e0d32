package run

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/state"
)

// An Outcome is what came of one run.
type Outcome struct {
	// Violations has the first of each rule and key, in the order found. Doubts has those of the rules of evidence.
	Violations, Doubts []check.Violation
	Coverage
	Elapsed time.Duration
	Digest  uint64

	// Spoilt says that a declared finding was met, of a sort that a comparison would only show again.
	Spoilt bool
	// Loaded says that the database took its first data.
	Loaded    bool
	NoParking bool
	// BadStart says that the edits before the creation gave a resource that cannot work, so the run was given up.
	BadStart bool
	// Abandoned says that it was given up later.
	Abandoned bool
	// TakenBack has the edits that did not work, though no fault stood in their way.
	TakenBack []TakenBack
	// Writes are the operator's.
	Writes []Write

	// End is the state, whose world has ended. It is nil if that never began or did not end.
	End     *state.State
	Witness Witness
}

// A TakenBack is a resource as an edit left it, and what was then wrong.
type TakenBack struct {
	Resource *unstructured.Unstructured
	At       time.Duration
	Trouble  string
}

// A Write is one that changed something.
type Write struct {
	// Step counts from 1, and Nth counts the operator's writes since that step began.
	Step, Nth int
	Verb      string
	Object    state.Ref // only a pod's name, for a statement or a command
}

// Settled reports whether nothing is known to be wrong, or in doubt.
func (o *Outcome) Settled() bool {
	return len(o.Violations) == 0 && !o.Spoilt && !o.BadStart && !o.Abandoned &&
		!slices.ContainsFunc(o.Doubts, func(doubt check.Violation) bool { return !check.AnyRunWillDo(doubt.Rule) })
}

// Match returns the declaration that covers a violation, or "".
func Match(known []string, v check.Violation) string {
	for _, text := range known {
		if strings.Contains(v.Invariant+": "+v.Message, text) || text == v.Rule || strings.HasPrefix(v.Rule+": "+v.Message, text) && strings.HasPrefix(text, v.Rule+":") {
			return text
		}
	}
	return ""
}

// File adds a violation that nothing excuses, and reports whether it is new.
func (o *Outcome) File(known []string, v check.Violation) bool {
	list := &o.Violations
	if check.IsEvidence(v.Rule) {
		list = &o.Doubts
	}
	if text := Match(known, v); text != "" {
		o.Counts["known: "+text], o.Spoilt = 1, o.Spoilt || check.SpoilsTheEnd(v.Rule)
		return false
	}
	if slices.ContainsFunc(*list, v.Like) {
		return false
	}
	v.Message = check.Clip(v.Message)
	*list = append(*list, v)
	return true
}

// Coverage says what one run or many have tried, so that an empty pass shows.
type Coverage struct {
	// Rules says how often each rule had something to judge.
	Rules map[string]int `json:"rules"`
	// Counts says how often each step fired or was skipped, how requests ended, and which faults excused a breach.
	Counts map[string]int `json:"counts"`
	// NotModelled counts what the operator or its pods asked for, and the world could only refuse or pretend to do.
	NotModelled map[string]int `json:"notModelled"`
	// Masks are the fields that differ between runs with no fault, and that comparisons therefore passed over.
	Masks map[string]int `json:"masks"`
	// Notes are worth knowing, and no finding.
	Notes map[string]int `json:"notes"`
}

// NewCoverage returns an empty one.
func NewCoverage() Coverage {
	return Coverage{map[string]int{}, map[string]int{}, map[string]int{}, map[string]int{}, map[string]int{}}
}

// Add adds one coverage to another.
func Add(sum, more Coverage) {
	for _, pair := range [...][2]map[string]int{
		{sum.Rules, more.Rules}, {sum.Counts, more.Counts}, {sum.NotModelled, more.NotModelled}, {sum.Masks, more.Masks}, {sum.Notes, more.Notes},
	} {
		for what, n := range pair[1] {
			pair[0][what] += n
		}
	}
}
