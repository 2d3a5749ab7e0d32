package check

import (
	"slices"
	"time"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// failoverLimit is how long a failover may take while a fault lasts. Kubernetes
// needs a minute to give up on a node, and a replica that lags needs 90 s more.
const failoverLimit = 5 * time.Minute

// Failovers asks for a leader whenever a quorum is well and only one member is not.
type Failovers struct {
	// well is how many members have been so, with no leader, since then. It is zero if no failover is due.
	well  int
	since time.Duration
	group model.Group
}

func (f *Failovers) Observe(s *state.State, e sim.Entry, sheet *Sheet) {
	if f.well > 0 && e.At-f.since > failoverLimit {
		sheet.Break(Failover, state.GroupRef(f.group), "no member took writes for %v, though %d of the %d that keep %s were well",
			(e.At - f.since).Truncate(time.Second), f.well, len(f.group.Members), f.group.Name)
		f.well = 0
	}
	if !s.Refreshed && e.Kind.Kind != state.KindPod && !s.Is(e.New) {
		return
	}
	was := f.well
	f.well, f.group = awaitingFailover(s), s.QuorumGroup()
	if was == 0 || e.Verb == sim.VerbFault {
		f.since = e.At
	}
	if was > 0 && state.Led(s.Database) {
		sheet.Run(Failover)
	}
}

func (*Failovers) AtRest(s *state.State, phase Phase, sheet *Sheet) {
	g := s.QuorumGroup()
	if phase != FaultsHeld || g.Members == nil {
		return
	}
	sheet.Run(Failover)
	if well := awaitingFailover(s); well > 0 {
		sheet.Break(Failover, state.GroupRef(g), "no member takes writes, though %d of the %d that keep %s are well", well, len(g.Members), g.Name)
	}
}

// awaitingFailover returns how many members are well, if they should have a leader and have none, or else zero.
// An operator that must elect one itself may rightly wait if a member is half joined or has lost its disk, or if it cannot tell who is cut off.
func awaitingFailover(s *state.State) (well int) {
	g := s.QuorumGroup()
	if state.Led(s.Database) || g.Members == nil || s.Shape.Stopped("") || s.Shape.Terminating() || s.Blinded() {
		return 0
	}
	component := s.QuorumComponent()
	blocked := s.BlockagesOf(component)
	if slices.ContainsFunc(blocked, state.Blockage.Vague) {
		return 0
	}
	for _, name := range s.Instances() {
		if s.Shape.Component(name) != component {
			continue
		}
		if !slices.Contains(g.Members, name) && s.Joined[name] {
			return 0
		}
		if slices.Contains(g.Up, name) && !s.Leaving[name] && !slices.ContainsFunc(blocked, func(b state.Blockage) bool { return b.Pod == name }) {
			well++
		}
	}
	if well < g.Quorum || well < len(g.Members)+lostVoters(s, g)-1 {
		return 0
	}
	return well
}

// lostVoters counts those that are out of the group only because their volumes are lost. They have not left it,
// even if they are not wanted and have no pod: what they acknowledged may be on one other member alone.
func lostVoters(s *state.State, g model.Group) (n int) {
	for name, claim := range s.Claims {
		instance := claim.Labels[model.LabelInstance]
		if s.IsLost(name) && s.WasVoter[instance] && !slices.Contains(g.Members, instance) {
			n++
		}
	}
	return n
}

// Reachable asks that the client's last write have got through, if the database could take it.
func Reachable(s *state.State, sheet *Sheet) {
	short := slices.ContainsFunc(s.Database.Groups, func(g model.Group) bool { return up(s, g, "") < g.Quorum }) || lacksComponent(s)
	if !s.ClientOn || !s.Shape.KeepsData() || s.Acknowledged == 0 || short || !state.Led(s.Database) || s.Shape.Stopped("") || s.Shape.Terminating() {
		return
	}
	sheet.Run(Service)
	if s.WriteError != nil {
		sheet.Break(Service, s.PodRef(s.LastLeader), "%s takes writes, but the client cannot write: %v", s.LastLeader, s.WriteError)
	}
}

// lacksComponent reports whether one has no member alive. A write needs even those that
// keep no data, such as compute nodes, and that they are down is for other rules to judge.
func lacksComponent(s *state.State) bool {
	alive := map[string]bool{}
	for _, m := range s.Database.Members {
		if m.Alive {
			alive[s.Shape.Component(m.Pod)] = true
		}
	}
	return slices.ContainsFunc(s.Database.Members, func(m model.Member) bool { return !alive[s.Shape.Component(m.Pod)] })
}
