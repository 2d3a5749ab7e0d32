package check

import (
	"cmp"
	"strings"

	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// Database judges the ground truth whenever that changes.
func Database(s *state.State, e sim.Entry, sheet *Sheet) {
	if !s.Refreshed || s.Database.Engine == "" {
		return
	}
	oneWriter(s, sheet)
	if s.Shape.KeepsData() {
		onSomeDisk(s, e, sheet)
		onTheWriter(s, sheet)
	}
	// A version that is out of order counts as an outage, since it may be one.
	sheet.Run(UpgradeOrder)
	if s.Database.Skew != "" {
		sheet.Break(UpgradeOrder, state.Ref{}, "%s, against the upgrade order of %s", s.Database.Skew, s.Database.Engine)
	}
}

func oneWriter(s *state.State, sheet *Sheet) {
	sheet.Run(TwoWriters)
	var writers []string
	var pods []state.Ref
	for _, m := range s.Database.Members {
		if !m.Writable {
			continue
		}
		writers, pods = append(writers, m.Pod), append(pods, s.PodRef(m.Pod))
		if m.ClusterID != s.Database.ClusterID && m.ClusterID != "" {
			writers[len(writers)-1] += " (of another cluster, with the id " + m.ClusterID + ")"
		}
	}
	if len(writers) > 1 {
		sheet.Break(TwoWriters, state.Ref{}, "%s each acknowledge writes", strings.Join(writers, " and ")).Objects = pods
	}
}

func onSomeDisk(s *state.State, cause sim.Entry, sheet *Sheet) {
	sheet.Run(LostWrite)
	for _, g := range s.Database.Groups {
		if !g.Lost {
			continue
		}
		v := sheet.Break(LostWrite, state.GroupRef(g), "%s has lost its only current copy", g.Name)
		if claim, ok := strings.CutPrefix(cause.Subject, "Disk/"); ok {
			v.Message = "the disk of " + claim + " was destroyed with the only current copy of " + g.Name
		}
		v.Headline = g.Name + " has lost the only copy of an acknowledged write"
		if g.Table != "" {
			v.Headline = "table " + g.Table + " has lost the only copy of some of its rows"
		}
	}
}

// onTheWriter asks more than that a write be on some disk: a copy on a deposed primary is no use to a client.
func onTheWriter(s *state.State, sheet *Sheet) {
	if s.Acknowledged > 0 && state.Led(s.Database) {
		sheet.Run(WriterBehind)
	}
	for _, m := range s.Database.Members {
		if !s.LeadsBehind(m) || cmp.Or(m.ClusterID, s.Database.ClusterID) != s.Database.ClusterID {
			continue
		}
		takes := "takes"
		if !m.Writable {
			takes = "is promoted to take"
		}
		sheet.Break(WriterBehind, s.PodRef(m.Pod), "%s %s writes, but lacks %d that were acknowledged", m.Pod, takes, m.Lacks)
	}
}
