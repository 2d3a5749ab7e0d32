// Package heartbeat tells the updates that only show an operator to be alive from those that change something.
package heartbeat

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// habit is how often the same fields must have been rewritten before the next time is a heartbeat.
const habit = 20

// A Detector follows the operator's updates in one world. It belongs to the loop.
type Detector struct {
	loop    *loop.Loop
	streaks map[fields]streak
	// changes is the loop's count if it has had none but the updates in streaks. Those
	// must not end each other's streaks, or two counters would never become heartbeats.
	changes   int
	changedAt time.Duration // of the last other change
}

type fields struct {
	object types.UID
	paths  string
}

type streak struct {
	length int
	last   time.Duration
}

// New returns a detector for the world of l.
func New(l *loop.Loop) *Detector { return &Detector{loop: l, streaks: map[fields]streak{}} }

// Is reports whether an update by the operator is a heartbeat. If not, the caller must record it as a change.
func (d *Detector) Is(c store.Change) bool {
	if d.changes != d.loop.Changes() {
		d.changes, d.changedAt = d.loop.Changes(), d.loop.LastChange().At
		clear(d.streaks)
	}
	now := d.loop.Now()
	if now == d.changedAt {
		return false
	}
	paths, onlyTimes := rewritten(c)
	if onlyTimes { // even if the generation moved, as it does without a status subresource
		return true
	}
	if len(paths) == 0 || c.Old.GetGeneration() != c.New.GetGeneration() {
		return false
	}
	key := fields{c.New.GetUID(), strings.Join(paths, " ")}
	s := d.streaks[key]
	if now-s.last < time.Second {
		s.length = 0
	}
	d.streaks[key] = streak{s.length + 1, now}
	if s.length < habit {
		d.changes++
	}
	return s.length >= habit
}

// rewritten returns the fields in which more than a time changed, in order.
func rewritten(c store.Change) (paths []string, onlyTimes bool) {
	times := 0
	for _, d := range store.Differences(c.Old, c.New) {
		switch {
		case under(d.Path, ".metadata.resourceVersion", ".metadata.managedFields", ".metadata.generation"):
		case under(d.Path, ".status", ".metadata.annotations", ".data") && onlyTimesDiffer(d.Old, d.New):
			times++
		default:
			paths = append(paths, d.Path)
		}
	}
	slices.Sort(paths)
	return paths, times > 0 && len(paths) == 0
}

func under(path string, parents ...string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return strings.HasPrefix(path+".", parent+".") })
}
