package mysql_test

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// size is the number of servers.
const size = 3

// A step is a verb, and the server that it is about.
type step struct {
	verb   string
	server int
}

// These verbs are about every server.
var collective = []string{"write", "repair", "stop-receivers"}

func (s step) String() string {
	if slices.Contains(collective, s.verb) {
		return s.verb
	}
	return fmt.Sprint(s.verb, " ", s.server)
}

func parseSteps(text string) (steps []step, err error) {
	for part := range strings.SplitSeq(text, ",") {
		var s step
		if _, err := fmt.Sscan(part, &s.verb, &s.server); err != nil && !slices.Contains(collective, s.verb) {
			return nil, fmt.Errorf("step %q: %w", part, err)
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// founding comes before every sequence. A newcomer needs one call to follow, and one to be marked.
const founding = "repair, join 1, join 1, join 2, join 2, write"

// A move is a few steps that tend to come together, such as a kill and the repair after it.
var moves = []string{
	"write", "write", "write write", "insert",
	"kill", "kill write", "kill repair write", "kill start repair", "kill repair write start repair",
	"terminate repair", "wipe start", "wipe repair start join join",
	"stop-replica write", "stop-receiver write", "stop-applier write", "stop-receivers write", "start-replica",
	"hide repair show repair", "hide repair write show repair",
	"repair", "repair write", "join", "join join", "switchover", "switchover write", "leave",
}

// sequences ends each with all servers running and the driver's repairs, to show which writes survive.
var sequences = rapid.Custom(func(t *rapid.T) (steps []step) {
	var down [size]bool
	add := func(verb string, server int) {
		steps = append(steps, step{verb, server})
		down[server] = verb == "kill" || verb == "terminate" || verb == "wipe" || down[server] && verb != "start"
	}
	// A permutation, because rapid favours the first items of any other choice.
	for _, move := range rapid.Permutation(moves).Draw(t, "moves")[:6] {
		server := rapid.IntRange(0, size-1).Draw(t, "server")
		if down[server] {
			add("start", server)
		}
		for verb := range strings.FieldsSeq(move) {
			add(verb, server)
		}
	}
	for slices.Contains(down[:], true) {
		add("start", slices.Index(down[:], true))
	}
	add("repair", 0)
	for server := range size {
		add("join", server)
	}
	return append(steps, step{"write", 0})
})
