package props

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/model"
)

// up counts the members of a group that can acknowledge a write, and are not about to stop.
func (j *judge) up(g model.Group) (n int) {
	for _, pod := range g.Up {
		if !j.doomed[pod] {
			n++
		}
	}
	return n
}

// quorate returns the names of the groups that have their quorum.
func (j *judge) quorate() map[string]bool {
	names := make(map[string]bool, len(j.database.Groups))
	for _, g := range j.database.Groups {
		names[g.Name] = j.up(g) >= g.Quorum
	}
	return names
}

// checkAvailability judges an act of the operator, given the groups that had their quorum before it.
func (j *judge) checkAvailability(before map[string]bool, act string) {
	j.count("check " + availability)
	now := j.world.Elapsed()
	for _, g := range j.database.Groups {
		if !before[g.Name] || j.up(g) >= g.Quorum || !tolerant(j.cluster, g) || j.terminating() {
			continue
		}
		// An act decided under the last spec may land just after this one.
		if now-j.changedAt < time.Second && !tolerant(j.previous, g) || j.unnoticed(availability, g.Members) {
			continue
		}
		if j.violate(availability, "%s left %s with %d of its %d members, and a write takes %d", act, g.Name, j.up(g), len(g.Members), g.Quorum) {
			return
		}
	}
}

// tolerant reports whether a group survives one loss at the size that is wanted of it.
func tolerant(c *model.Cluster, g model.Group) bool {
	if len(g.Members) == 0 {
		return false
	}
	if c == nil { // nothing says what is wanted, but what there is
		return len(g.Members) >= 3
	}
	spec, _ := c.ParseInstance(g.Members[0])
	return spec != nil && !spec.Stop && spec.Replicas >= 3 && (g.Copies == 0 || g.Copies >= 3)
}

// checkUpgradeOrder counts a version that is out of order as an outage, since it may be one.
func (j *judge) checkUpgradeOrder() {
	if j.database.Skew != "" {
		j.violate(availability, "%s, against the upgrade order of %s", j.database.Skew, j.database.Engine)
	}
}

// checkFailover asks, at rest, for a leader whenever a quorum is well and only one member is not.
// An operator that must elect one itself may rightly wait if a member is half joined or has lost its disk, or if it cannot tell who is cut off.
func (j *judge) checkFailover() {
	g, blocked := j.journalGroup(), j.blockagesOf(j.journal())
	if led(j.database) || g.Members == nil || j.anyStopped() || slices.ContainsFunc(blocked, func(b blockage) bool { return b.pod == "" }) {
		return
	}
	well := 0
	for _, name := range j.instances() {
		switch member := slices.Contains(g.Members, name); {
		case j.componentOf(name) != j.journal():
		case !member && (j.journaled[name] || j.database.Member(name).Registered):
			return
		case slices.Contains(g.Up, name) && !j.doomed[name] && !slices.ContainsFunc(blocked, func(b blockage) bool { return b.pod == name }):
			well++
		}
	}
	if well >= g.Quorum && well >= len(g.Members)-1 {
		j.violate(availability, "no member takes writes, though %d of the %d that keep %s are well", well, len(g.Members), g.Name)
	}
}
