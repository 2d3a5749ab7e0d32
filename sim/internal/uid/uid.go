// Package uid makes the UIDs of objects. They differ from world to world, as they do
// between clusters, but only in their middle, so that a trace can be made to repeat.
package uid

import (
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
)

const (
	head      = "00000000-"
	canonical = head + "0000-4000-8000-"
)

var (
	worlds atomic.Uint64
	prefix = regexp.MustCompile(head + `[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-`)
)

// A Source numbers the objects of one world.
type Source struct {
	prefix string
	made   uint64
}

// NewSource returns one whose UIDs no other in this process has.
func NewSource() *Source {
	serial := fmt.Sprintf("%010x", worlds.Add(1))
	return &Source{prefix: head + serial[:4] + "-4" + serial[4:7] + "-8" + serial[7:] + "-"}
}

// NewRepeatingSource returns one whose UIDs are the same in every world.
func NewRepeatingSource() *Source { return &Source{prefix: canonical} }

// Next returns a new UID.
func (s *Source) Next() types.UID {
	s.made++
	return types.UID(fmt.Sprintf("%s%012x", s.prefix, s.made))
}

// Canonical takes the world's serial out of each UID in text.
func Canonical(text string) string {
	if !strings.Contains(text, head) {
		return text
	}
	return prefix.ReplaceAllLiteralString(text, canonical)
}
