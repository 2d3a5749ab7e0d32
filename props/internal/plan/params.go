package plan

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Param is one kind of argument.
type Param struct {
	usage  string
	format func(Step) string
	parse  func(*Step, string) error
}

// The params that generators draw.
var (
	Component = word("COMPONENT", func(s *Step) *string { return &s.Component }, anything)
	Instance  = &Param{"COMPONENT[INDEX|leader|leader+N]", formatInstance, parseInstance}
	Child     = &Param{"KIND[INDEX]", func(s Step) string { return s.Kind + "[" + strconv.Itoa(s.Index) + "]" }, parseChild}
	Kind      = word("KIND", func(s *Step) *string { return &s.Kind }, checkKind)
	Count     = number("COUNT")
	NthWrite  = number("NTH-WRITE")
	Wait      = &Param{"DURATION", formatDuration, parseDuration}
	// Duration is a fault's, and Lasting one that may be held.
	Duration = &Param{"DURATION", formatDuration, parseFaultDuration}
	Lasting  = &Param{"DURATION|held", formatDuration, parseLasting}
)

var (
	actionName = word("NAME", text, anything)
	jsonValue  = word("VALUE", text, check(ParseValue))
	fieldPath  = word("PATH", func(s *Step) *string { return &s.Path }, check(ParsePath))
)

var (
	instancePattern = regexp.MustCompile(`^([a-z0-9-]+)\[(?:(\d{1,5})|leader(?:\+(\d{1,5}))?)\]$`)
	childPattern    = regexp.MustCompile(`^([A-Z]\w*)\[(\d{1,5})\]$`)
	kindPattern     = regexp.MustCompile(`^[A-Z]\w*$`)
)

// word returns a param that is kept as it is written.
func word(usage string, field func(*Step) *string, check func(string) error) *Param {
	return &Param{usage, func(s Step) string { return *field(&s) }, func(s *Step, word string) error {
		*field(s) = word
		return check(word)
	}}
}

func text(s *Step) *string  { return &s.Text }
func anything(string) error { return nil }

func check[T any](parse func(string) (T, error)) func(string) error {
	return func(word string) error {
		_, err := parse(word)
		return err
	}
}

func checkKind(word string) error {
	if !kindPattern.MatchString(word) {
		return errors.New("not a kind such as Pod")
	}
	return nil
}

func formatInstance(s Step) string {
	switch {
	case s.Index == Leader:
		return s.Component + "[leader]"
	case s.Index < Leader:
		return s.Component + "[leader+" + strconv.Itoa(Leader-s.Index) + "]"
	}
	return s.Component + "[" + strconv.Itoa(s.Index) + "]"
}

func parseInstance(s *Step, word string) error {
	match := instancePattern.FindStringSubmatch(word)
	if match == nil {
		return errors.New("not an instance")
	}
	n, err := strconv.Atoi(cmp.Or(match[2], match[3], "0"))
	s.Component, s.Index = match[1], n
	if match[2] == "" {
		s.Index = Leader - n
	}
	return err
}

func parseChild(s *Step, word string) (err error) {
	match := childPattern.FindStringSubmatch(word)
	if match == nil {
		return errors.New("not a child such as Service[0]")
	}
	s.Kind = match[1]
	s.Index, err = strconv.Atoi(match[2])
	return err
}

func among[T comparable](value T, allowed ...T) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("not one of %v", allowed)
	}
	return nil
}

func number(usage string) *Param {
	return &Param{usage, func(s Step) string { return strconv.Itoa(s.Count) }, func(s *Step, word string) (err error) {
		s.Count, err = parseCount(word)
		return err
	}}
}

// MaxCount bounds the numbers in steps.
const MaxCount = 10_000

func parseCount(word string) (int, error) {
	n, err := strconv.Atoi(word)
	if err != nil || n < 1 || n > MaxCount {
		return 0, fmt.Errorf("not between 1 and %d", MaxCount)
	}
	return n, nil
}

func formatDuration(s Step) string {
	if s.Duration == Held {
		return "held"
	}
	return short(s.Duration)
}

func parseDuration(s *Step, word string) (err error) {
	s.Duration, err = parseWait(word)
	return err
}

func parseFaultDuration(s *Step, word string) error {
	err := parseDuration(s, word)
	if err == nil && s.Duration == 0 {
		return errors.New("a fault must last longer")
	}
	return err
}

func parseLasting(s *Step, word string) error {
	if word == "held" {
		s.Duration = Held
		return nil
	}
	return parseFaultDuration(s, word)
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
