// Package check holds the rules that any resource is judged by. A checker reads
// the state and fills in a sheet. It never waits, and knows of no excuse.
package check

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// A Checker keeps only its own state, and changes that only in Observe.
type Checker interface {
	// Observe is called with each entry, once the state has it.
	Observe(*state.State, sim.Entry, *Sheet)
	AtRest(*state.State, Phase, *Sheet)
}

// A Phase is a part of a run in which the world may be at rest.
type Phase int

// The phases.
const (
	Midway     Phase = 1 << iota // between two steps
	FaultsHeld                   // after the last step, and after each thing that is then healed
	Healed                       // at the very end
)

// Always makes a checker of a function that keeps no state.
type Always func(*state.State, sim.Entry, *Sheet)

func (f Always) Observe(s *state.State, e sim.Entry, sheet *Sheet) { f(s, e, sheet) }
func (Always) AtRest(*state.State, Phase, *Sheet)                  {}

// In makes a checker of a function that judges a world at rest, in some phases.
func In(phases Phase, check func(*state.State, *Sheet)) Checker { return atRest{phases, check} }

type atRest struct {
	phases Phase
	check  func(*state.State, *Sheet)
}

func (atRest) Observe(*state.State, sim.Entry, *Sheet) {}

func (c atRest) AtRest(s *state.State, phase Phase, sheet *Sheet) {
	if c.phases&phase != 0 {
		c.check(s, sheet)
	}
}

// A Violation is the breach of one rule.
type Violation struct {
	Invariant string
	// Rule is an id such as "convergence/panic". Key tells its causes apart: a panic's top frame, a field, a kind.
	Rule, Key string
	At        time.Duration
	Message   string
	// Headline is the message without its details, and with the harm first.
	Headline string
	// Objects are what it is about.
	Objects []state.Ref
	// Cause is the number of an earlier entry of the trace that did it, or zero.
	Cause int
}

// Like reports whether two violations have one rule and key.
func (v Violation) Like(other Violation) bool { return v.Rule == other.Rule && v.Key == other.Key }

// A Sheet is what checkers have to say.
type Sheet struct {
	// Ran has a rule for each time that it had something to judge.
	Ran        []string
	Violations []*Violation
	// Notes are worth telling, and no finding.
	Notes []string
	// Counts are other things that have happened.
	Counts []string
}

// Run notes that a rule has something to judge.
func (sh *Sheet) Run(rule string) { sh.Ran = append(sh.Ran, rule) }

// Break adds a violation about an object, or about nothing if that is zero. The caller may fill in more.
func (sh *Sheet) Break(rule string, object state.Ref, format string, args ...any) *Violation {
	v := &Violation{Invariant: InvariantOf(rule), Rule: rule, Message: fmt.Sprintf(format, args...)}
	v.Headline = FirstLine(v.Message)
	if object != (state.Ref{}) {
		v.Objects = []state.Ref{object}
	}
	sh.Violations = append(sh.Violations, v)
	return v
}

// Note adds one.
func (sh *Sheet) Note(format string, args ...any) {
	sh.Notes = append(sh.Notes, fmt.Sprintf(format, args...))
}

// Reset empties the sheet for another use.
func (sh *Sheet) Reset() { *sh = Sheet{Ran: sh.Ran[:0]} }

// FirstLine returns that of a text, within reason.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return Clip(line)
}

// Clip cuts a text down to a screen.
func Clip(text string) string {
	const mostLines, mostPerLine, mostBytes = 24, 600, 2400
	var kept strings.Builder
	for i, line := range strings.SplitAfterN(text, "\n", mostLines+1) {
		if i == mostLines || kept.Len() > mostBytes {
			return kept.String() + "... and more"
		}
		if len(line) > mostPerLine {
			end := mostPerLine
			for !utf8.RuneStart(line[end]) && end > mostPerLine-utf8.UTFMax {
				end--
			}
			line = line[:end] + "..." + line[len(strings.TrimSuffix(line, "\n")):]
		}
		kept.WriteString(line)
	}
	return kept.String()
}

var particulars = regexp.MustCompile(`(\S*\d\S*( |$))+`) // names with ordinals, counts, times

// Gist is the key of a text that someone else wrote: its first clause, without its particulars.
func Gist(s *state.State, text string) string {
	text, _, _ = strings.Cut(FirstLine(text), ";")
	for _, pod := range s.PodNames() {
		text = strings.ReplaceAll(text, pod, "0")
	}
	return particulars.ReplaceAllString(text, "* ")
}

// Noun names an object as people would.
func Noun(ref state.Ref) string {
	switch ref.Kind {
	case state.KindPod:
		return "pod " + ref.Name
	case state.KindClaim:
		return "claim " + ref.Name
	}
	return ref.Kind + " " + ref.Name
}
