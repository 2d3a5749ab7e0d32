package props

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/driftsim/driftsim/model"
)

// A Step is one line of a plan, such as "rebuild be[0] force". It names its
// target by position, so it still means something when other steps are removed.
//
// After a request or an edit, the next step comes the instant that it ends, or after D if
// the line ends in "next=D".
type Step struct {
	verb      string
	component string
	index     int // of an instance, or leader
	count     int
	duration  time.Duration
	cpu       string
	memory    string
	kind      string
	policy    model.TerminationPolicy
	path      string
	text      string // JSON, a name, a setting, or a list of edits

	force             bool
	timeout, deadline time.Duration
	overlap           bool
	next              time.Duration
}

// leader is the index of whichever instance leads at the time.
const leader = -1

// maxWait bounds each duration, and the sum of those in a plan. It is virtual time, but an operator polls throughout.
const maxWait = 30 * 24 * time.Hour

// Request returns the step that makes this request of the plan's cluster.
// Unless wait is set, the next step comes at once.
func Request(spec model.OpsRequestSpec, wait bool) Step {
	step := Step{verb: "request", force: spec.Force, overlap: !wait}
	spec.Cluster, spec.Force = "", false
	data, _ := json.Marshal(spec) // the type cannot fail
	step.text = oneWord(data)
	return step
}

// String returns the line that [ParseStep] reads.
func (s Step) String() string {
	words := []string{s.verb}
	if v := verbNamed(s.verb); v != nil {
		for _, p := range v.params {
			words = append(words, p.format(s))
		}
	}
	if s.force {
		words = append(words, "force")
	}
	if s.timeout > 0 {
		words = append(words, "timeout="+short(s.timeout))
	}
	if s.deadline > 0 {
		words = append(words, "deadline="+short(s.deadline))
	}
	if s.overlap {
		words = append(words, "next="+short(s.next))
	}
	return strings.Join(words, " ")
}

// ParseStep reads one line of a plan. The requests, which may end in "force",
// "timeout=D", "deadline=D" and "next=D", are:
//
//	scale-out C N    scale-in C N    scale-to C N    offline C[I]      online C[I]
//	restart C        stop C|*        start C|*       resize C CPU MEMORY
//	rebuild C[I]     rebuild-in-place C[I]           switchover C[I]   expand C GIB
//	upgrade          reconfigure C NAME=VALUE        expose C          unexpose C
//	request JSON
//
// "edit C FIELD=VALUE,..." and "revert" change the Cluster directly, and may end
// in "next=D". The other acts are "cancel", "write", "idle D" and "delete POLICY".
// The steps of an [Action] are "set PATH JSON", "do NAME", "recreate" and "delete-resource".
// The faults, where FOR is a duration or "held", and C is "pod" unless there is a Cluster, are:
//
//	stop-node C[I] FOR      reboot-node C[I]       lose-node C[I] FOR     partition-node C[I] FOR
//	cordon C[I] FOR         drain C[I] FOR         upgrade-nodes
//	stick-volume C[I] FOR   fail-mount C[I] FOR    refuse-expansion C[I] FOR
//	empty-disk C[I]         lose-disk C[I]
//	kill C[I]               crash C[I]             oom C[I]               fail-pod C[I]
//	unschedulable C[I] FOR  bad-image C[I] FOR
//	hang-hooks C[I] FOR     fail-hooks C[I] FOR    skip-hooks C[I] FOR
//	hang C[I] FOR           drop-dns C[I] FOR      isolate C[I] FOR       lag C[I] FOR
//	crash-operator N        lose-reply N           conflict N
//	stop-operator D         freeze-cache KIND D    rewind-cache D
func ParseStep(line string) (Step, error) {
	if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' }) {
		return Step{}, fmt.Errorf("%q: a step is one line of text", line)
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	if len(words) == 0 || verbNamed(words[0]) == nil {
		names := make([]string, len(verbs))
		for i, v := range verbs {
			names[i] = v.name
		}
		return Step{}, fmt.Errorf("%q: a step begins with one of %s", line, strings.Join(names, ", "))
	}
	s, v := Step{verb: words[0]}, verbNamed(words[0])
	if err := s.parse(v, words[1:]); err != nil {
		return Step{}, fmt.Errorf("%q: %w; the form is %q", line, err, v.usage())
	}
	return s, nil
}

func (s *Step) parse(v *verb, words []string) (err error) {
	if len(words) < len(v.params) {
		return errors.New("too few words")
	}
	for i, p := range v.params {
		if err := p.parse(s, words[i]); err != nil {
			return fmt.Errorf("%s: %w", words[i], err)
		}
	}
	for _, word := range words[len(v.params):] {
		switch name, value, _ := strings.Cut(word, "="); {
		case v.request != nil && word == "force":
			s.force = true
		case v.request != nil && name == "timeout":
			s.timeout, err = parseSeconds(value)
		case v.request != nil && name == "deadline":
			s.deadline, err = parseSeconds(value)
		case v.changes() && name == "next":
			s.overlap = true
			s.next, err = parseWait(value)
		default:
			err = errors.New("unexpected")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", word, err)
		}
	}
	return nil
}

// simpler returns the steps that differ from s by being plainer in one way.
func (s Step) simpler() []Step {
	variants := []Step{s, s, s, s, s, s, s, s}
	variants[0].force = false
	variants[1].overlap, variants[1].next = false, 0
	variants[2].next = 0
	variants[3].index = 0
	variants[4].count = min(s.count, 1)
	if s.duration >= 2*time.Second {
		variants[5].duration = (s.duration / 2).Truncate(time.Second)
	}
	variants[6].timeout = 0
	variants[7].deadline = 0
	if edits := strings.Split(s.text, ","); s.verb == "edit" && len(edits) > 1 {
		for i := range edits {
			fewer := s
			fewer.text = strings.Join(slices.Concat(edits[:i], edits[i+1:]), ",")
			variants = append(variants, fewer)
		}
	}
	return slices.DeleteFunc(variants, func(variant Step) bool { return variant == s })
}
