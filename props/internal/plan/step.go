package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// A Step is one line of a plan. Its verb's params say which fields it uses.
type Step struct {
	Verb      string
	Component string
	Index     int // of an instance or a child; see Leader
	Count     int
	Duration  time.Duration
	CPU       string
	Memory    string
	Kind      string
	Path      string
	Text      string // JSON, a name, a policy, a setting, or a list of edits

	Force             bool
	Timeout, Deadline time.Duration
	// Overlap lets the next step come after Next, whether or not this one has ended.
	Overlap bool
	Next    time.Duration
}

// Leader is the index of whichever instance leads at the time. Leader-N is the N-th after it, counting round.
const Leader = -1

// Held is the duration of a fault that lasts until the run heals it.
const Held = time.Duration(-1)

// maxWait bounds each duration, and the sum of those in a plan. It is virtual time, but an operator polls throughout.
const maxWait = 30 * 24 * time.Hour

// OneWord keeps JSON from splitting a line. A space can only be inside a string.
func OneWord(json []byte) string { return strings.ReplaceAll(string(json), " ", `\u0020`) }

// IsFault reports whether the step is one.
func (s Step) IsFault() bool { return VerbNamed(s.Verb).Class == Fault }

// String returns the step's line.
func (s Step) String() string {
	words := []string{s.Verb}
	if v := VerbNamed(s.Verb); v != nil {
		for _, p := range v.Params {
			words = append(words, p.format(s))
		}
	}
	if s.Force {
		words = append(words, "force")
	}
	if s.Timeout > 0 {
		words = append(words, "timeout="+short(s.Timeout))
	}
	if s.Deadline > 0 {
		words = append(words, "deadline="+short(s.Deadline))
	}
	if s.Overlap {
		words = append(words, "next="+short(s.Next))
	}
	return strings.Join(words, " ")
}

// ParseStep reads one line of a plan.
func ParseStep(line string) (Step, error) {
	if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' }) {
		return Step{}, fmt.Errorf("%q: a step is one line of text", line)
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) == 0 || VerbNamed(words[0]) == nil {
		names := make([]string, len(Verbs))
		for i, v := range Verbs {
			names[i] = v.Name
		}
		return Step{}, fmt.Errorf("%q: a step begins with one of %s", line, strings.Join(names, ", "))
	}
	s, v := Step{Verb: words[0]}, VerbNamed(words[0])
	if err := s.parse(v, words[1:]); err != nil {
		return Step{}, fmt.Errorf("%q: %w; the form is %q", line, err, v.usage())
	}
	return s, nil
}

func (s *Step) parse(v *Verb, words []string) (err error) {
	if len(words) < len(v.Params) {
		return errors.New("too few words")
	}
	for i, p := range v.Params {
		if err := p.parse(s, words[i]); err != nil {
			return fmt.Errorf("%s: %w", words[i], err)
		}
	}
	for _, word := range words[len(v.Params):] {
		switch name, value, _ := strings.Cut(word, "="); {
		case v.Class == Request && word == "force":
			s.Force = true
		case v.Class == Request && name == "timeout":
			s.Timeout, err = parseSeconds(value)
		case v.Class == Request && name == "deadline":
			s.Deadline, err = parseSeconds(value)
		case v.Changes() && name == "next":
			s.Overlap = true
			s.Next, err = parseWait(value)
		default:
			err = errors.New("unexpected")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", word, err)
		}
	}
	return nil
}

// format returns the oldest format that has the step.
func (s Step) format() int {
	v := VerbNamed(s.Verb)
	switch {
	case v == nil:
		return 1
	case s.Index < Leader, s.Duration == Held && !v.Takes(Instance):
		return 2
	}
	return max(v.since, 1)
}

// Simpler returns the steps that differ from s by being plainer in one way.
func Simpler(s Step) []Step {
	variants := slices.Repeat([]Step{s}, 8)
	variants[0].Force = false
	variants[1].Overlap, variants[1].Next = false, 0
	variants[2].Next = 0
	variants[3].Index = 0
	variants[4].Count = min(s.Count, 1)
	if s.Duration >= 2*time.Second {
		variants[5].Duration = (s.Duration / 2).Truncate(time.Second)
	}
	variants[6].Timeout = 0
	variants[7].Deadline = 0
	if edits := strings.Split(s.Text, ","); s.Verb == "edit" && len(edits) > 1 {
		for i := range edits {
			fewer := s
			fewer.Text = strings.Join(slices.Concat(edits[:i], edits[i+1:]), ",")
			variants = append(variants, fewer)
		}
	}
	return slices.DeleteFunc(variants, func(variant Step) bool { return variant == s })
}
