// Package brief keeps texts to what fits on a screen.
package brief

import (
	"fmt"
	"slices"
	"strings"
)

// A screen.
const (
	screenLines = 40
	screenBytes = 4000
)

// Lines returns text if it has at most n lines, and else its first n-1 and a count of the rest.
func Lines(text string, n int) string {
	lines := strings.Split(text, "\n")
	if len(lines) <= n {
		return text
	}
	return fmt.Sprintf("%s\n… and %d more lines", strings.Join(lines[:n-1], "\n"), len(lines)-n+1)
}

// Text returns as much of the start of text as fits on a screen.
func Text(text string) string {
	text = Lines(text, screenLines)
	if len(text) <= screenBytes {
		return text
	}
	return strings.ToValidUTF8(text[:screenBytes], "") + "…"
}

// Stacks shares a screen among goroutines' stacks, of which it keeps the innermost frames.
func Stacks(stacks []string) []string {
	const forWords = 4
	stacks = slices.Clone(stacks)
	for i, stack := range stacks {
		stacks[i] = stackIn(stack, max((screenLines-forWords)/len(stacks)-2, 8))
	}
	return stacks
}

// stackIn keeps the last two lines too, which say where the goroutine was created.
func stackIn(stack string, n int) string {
	frames, creator, found := strings.Cut(stack, "\ncreated by ")
	if !found {
		return Lines(stack, n)
	}
	return Lines(frames, n-2) + "\ncreated by " + creator
}

// Reword returns err with another text. It wraps what err wraps, in the same shape.
func Reword(err error, text string) error {
	if text == err.Error() {
		return err
	}
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		return &reworded{text, several.Unwrap()}
	}
	return &reworded{text, []error{err}}
}

type reworded struct {
	text   string
	causes []error
}

func (r *reworded) Error() string   { return r.text }
func (r *reworded) Unwrap() []error { return r.causes }
