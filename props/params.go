package props

import (
	"cmp"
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
	"github.com/driftsim/driftsim/model/document"
)

// A param is one kind of argument.
type param struct {
	usage  string
	format func(Step) string
	parse  func(*Step, string) error
}

var instancePattern, kindPattern = regexp.MustCompile(`^([a-z0-9-]+)\[(leader|\d{1,5})\]$`), regexp.MustCompile(`^[A-Z]\w*$`)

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
	countParam, writeParam = numberParam("COUNT"), numberParam("NTH-WRITE")
	// A spell is a fault's duration, and lastsParam one that may be held.
	spellParam = param{"SPELL", func(s Step) string { return short(s.duration) }, parseSpell}
	lastsParam = param{"SPELL|held", func(s Step) string {
		if s.duration == held {
			return "held"
		}
		return short(s.duration)
	}, func(s *Step, word string) error {
		if s.duration = held; word == "held" {
			return nil
		}
		return parseSpell(s, word)
	}}
	kindParam = param{"KIND", func(s Step) string { return s.kind }, func(s *Step, word string) error {
		s.kind = word
		if !kindPattern.MatchString(word) {
			return errors.New("not a kind such as Pod")
		}
		return nil
	}}
	policyParam = param{"POLICY", func(s Step) string { return string(s.policy) }, func(s *Step, word string) error {
		s.policy = model.TerminationPolicy(word)
		return among(s.policy, policies)
	}}
	durationParam = param{"DURATION", func(s Step) string { return short(s.duration) }, func(s *Step, word string) (err error) {
		s.duration, err = parseWait(word)
		return err
	}}
	cpuParam    = quantityParam("CPU", func(s *Step) *string { return &s.cpu })
	memoryParam = quantityParam("MEMORY", func(s *Step) *string { return &s.memory })
	specParam   = textParam("JSON", func(word string) error {
		spec, err := literal(word)
		return cmp.Or(err, spec.Validate())
	})
	settingParam = textParam("NAME=VALUE", func(word string) error {
		if !strings.Contains(word, "=") {
			return errors.New("not a setting")
		}
		spec, _ := reconfigure(nil, Step{text: word})
		return spec.Validate()
	})
	nameParam  = textParam("NAME", func(string) error { return nil })
	valueParam = textParam("VALUE", func(word string) error {
		_, err := parseValue(word)
		return err
	})
	pathParam = param{"PATH", func(s Step) string { return s.path }, func(s *Step, word string) error {
		s.path = word
		_, err := parsePath(word)
		return err
	}}
	editsParam = textParam("FIELD=VALUE,...", func(word string) error {
		return applyEdits(word, "", &model.ClusterSpec{}, &model.ComponentSpec{})
	})
)

var policies = []model.TerminationPolicy{model.DoNotTerminate, model.Halt, model.Delete, model.WipeOut}

func among[T comparable](value T, allowed []T) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("not one of %v", allowed)
	}
	return nil
}

func numberParam(usage string) param {
	return param{usage, func(s Step) string { return strconv.Itoa(s.count) }, func(s *Step, word string) (err error) {
		s.count, err = parseCount(word)
		return err
	}}
}

func parseCount(word string) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < 1 || n > model.MaxReplicas {
		return 0, fmt.Errorf("not between 1 and %d", model.MaxReplicas)
	}
	return n, nil
}

func parseSpell(s *Step, word string) (err error) {
	if s.duration, err = parseWait(word); err == nil && s.duration == 0 {
		return errors.New("a fault must last longer")
	}
	return err
}

func quantityParam(usage string, field func(*Step) *string) param {
	return param{usage, func(s Step) string { return *field(&s) }, func(s *Step, word string) error {
		*field(s) = word
		_, err := parseQuantity(word)
		return err
	}}
}

func parseQuantity(word string) (resource.Quantity, error) {
	q, err := document.ParseQuantity(word)
	if err == nil && q.Sign() <= 0 {
		return q, errors.New("not greater than zero")
	}
	return q, err
}

func textParam(usage string, check func(string) error) param {
	return param{usage, func(s Step) string { return s.text }, func(s *Step, word string) error {
		s.text = word
		return check(word)
	}}
}

func literal(text string) (spec model.OpsRequestSpec, err error) {
	var object map[string]any
	duplicates, err := strictjson.UnmarshalStrict([]byte(text), &object)
	if err = errors.Join(append(duplicates, err)...); err == nil {
		err = document.Decode(object, &spec)
	}
	return spec, err
}

func parseWait(word string) (time.Duration, error) {
	d, err := time.ParseDuration(word)
	if err != nil || d < 0 || d > maxWait {
		return 0, fmt.Errorf("not a duration between 0s and %s", short(maxWait))
	}
	return d, nil
}

func parseSeconds(word string) (time.Duration, error) {
	d, err := parseWait(word)
	if err == nil && (d == 0 || d%time.Second != 0) {
		return 0, errors.New("not a whole number of seconds, from 1s")
	}
	return d, err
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
