package props

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	strictjson "sigs.k8s.io/json"

	"github.com/driftsim/driftsim/model"
)

// A Step is one line of a plan, such as "rebuild be[0] force". It names its
// target by position, so it still means something when other steps are removed.
//
// After a request, the next step comes the instant that it ends, or after D if
// the line ends in "next=D".
type Step struct {
	verb      string
	component string
	index     int // of an instance, or leader
	count     int
	duration  time.Duration
	cpu       string
	memory    string
	spec      string // an OpsRequestSpec, as JSON

	force   bool
	overlap bool
	next    time.Duration
}

// leader is the index of whichever instance leads at the time.
const leader = -1

// maxWait bounds a step's durations. It is virtual time, but an operator polls throughout.
const maxWait = 30 * 24 * time.Hour

// Request returns the step that makes this request of the plan's cluster.
// Unless wait is set, the next step comes at once.
func Request(spec model.OpsRequestSpec, wait bool) Step {
	step := Step{verb: "request", force: spec.Force, overlap: !wait}
	spec.Cluster, spec.Force = "", false
	data, _ := json.Marshal(spec) // the type cannot fail
	// A space can only be inside a string, and would split the line.
	step.spec = strings.ReplaceAll(string(data), " ", `\u0020`)
	return step
}

// A param is one kind of argument.
type param struct {
	usage  string
	format func(Step) string
	parse  func(*Step, string) error
}

var instancePattern = regexp.MustCompile(`^([a-z0-9-]+)\[(leader|\d{1,5})\]$`)

var (
	componentParam = param{"COMPONENT", func(s Step) string { return s.component }, func(s *Step, word string) error {
		s.component = word
		return nil
	}}
	instanceParam = param{"COMPONENT[INDEX|leader]", func(s Step) string {
		if s.index == leader {
			return s.component + "[leader]"
		}
		return s.component + "[" + strconv.Itoa(s.index) + "]"
	}, func(s *Step, word string) (err error) {
		match := instancePattern.FindStringSubmatch(word)
		if match == nil {
			return errors.New("not an instance")
		}
		if s.component, s.index = match[1], leader; match[2] != "leader" {
			s.index, err = strconv.Atoi(match[2])
		}
		return err
	}}
	countParam = param{"COUNT", func(s Step) string { return strconv.Itoa(s.count) }, func(s *Step, word string) (err error) {
		if s.count, err = strconv.Atoi(word); err != nil || s.count < 1 || s.count > model.MaxReplicas {
			return fmt.Errorf("not between 1 and %d", model.MaxReplicas)
		}
		return nil
	}}
	durationParam = param{"DURATION", func(s Step) string { return short(s.duration) }, func(s *Step, word string) (err error) {
		s.duration, err = parseWait(word)
		return err
	}}
	cpuParam    = quantityParam("CPU", func(s *Step) *string { return &s.cpu })
	memoryParam = quantityParam("MEMORY", func(s *Step) *string { return &s.memory })
	specParam   = param{"JSON", func(s Step) string { return s.spec }, func(s *Step, word string) error {
		s.spec = word
		spec, err := s.literal()
		if err != nil {
			return err
		}
		return spec.Validate()
	}}
)

func quantityParam(usage string, field func(*Step) *string) param {
	return param{usage, func(s Step) string { return *field(&s) }, func(s *Step, word string) error {
		if q, err := resource.ParseQuantity(word); err != nil || q.Sign() <= 0 {
			return errors.New("not a quantity such as 2, 500m or 8Gi")
		}
		*field(s) = word
		return nil
	}}
}

func (s Step) literal() (spec model.OpsRequestSpec, err error) {
	unknown, err := strictjson.UnmarshalStrict([]byte(s.spec), &spec)
	return spec, errors.Join(append(unknown, err)...)
}

func parseWait(word string) (time.Duration, error) {
	d, err := time.ParseDuration(word)
	if err != nil || d < 0 || d > maxWait {
		return 0, fmt.Errorf("not a duration between 0s and %s", short(maxWait))
	}
	return d, nil
}

// short prints 5m rather than 5m0s.
func short(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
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
	if s.overlap {
		words = append(words, "next="+short(s.next))
	}
	return strings.Join(words, " ")
}

// ParseStep reads one line of a plan. The steps are:
//
//	scale-out C N    scale-in C N    scale-to C N    offline C[I]    online C[I]
//	restart C        stop C|*        start C|*       resize C CPU MEMORY
//	rebuild C[I]     rebuild-in-place C[I]           request JSON
//	write            idle DURATION   kill C[I]       crash C[I]
//
// All but the last row are requests, and may end in "force" and "next=DURATION".
func ParseStep(line string) (Step, error) {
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
		switch wait, timed := strings.CutPrefix(word, "next="); {
		case v.request != nil && word == "force":
			s.force = true
		case v.request != nil && timed:
			if s.next, err = parseWait(wait); err != nil {
				return fmt.Errorf("%s: %w", word, err)
			}
			s.overlap = true
		default:
			return fmt.Errorf("%s: unexpected", word)
		}
	}
	return nil
}

// simpler returns the steps that differ from s by being plainer in one way.
func (s Step) simpler() []Step {
	variants := []Step{s, s, s, s, s, s}
	variants[0].force = false
	variants[1].overlap, variants[1].next = false, 0
	variants[2].next = 0
	variants[3].index = 0
	variants[4].count = min(s.count, 1)
	variants[5].duration = (s.duration / 2).Truncate(time.Second)
	return slices.DeleteFunc(variants, func(variant Step) bool { return variant == s })
}
