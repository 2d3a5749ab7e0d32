package props

import (
	"cmp"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

// The classes of a state.
const (
	stateUp      = "up"
	stateBetween = "between"
	stateDown    = "down"
	statePlain   = "plain"
)

func (r *Result) instanceLane(a axis, name string) lane {
	l := lane{Name: name}
	l.Kubernetes = a.bars(func(v view) state {
		switch pod := v.pods[name]; {
		case pod == nil && v.database.Member(name).Registered:
			return state{"no pod", stateDown}
		case pod == nil:
			return state{}
		case sim.PodRow(pod).Up() && podReady(pod):
			return state{podCell(pod), stateUp}
		case sim.PodRow(pod).Up(): // kubectl shows what a silent node last said
			return state{podCell(pod) + ", not ready", stateBetween}
		default:
			return state{podCell(pod), stateBetween}
		}
	})
	lived := false
	l.Database = a.bars(func(v view) state {
		m := v.database.Member(name)
		m.Shards = 0 // each move of one would start a new bar
		switch lived = lived || m.Alive; {
		case !m.Registered && !m.Running:
			return state{}
		case !m.Registered || !lived || m.Alive && m.Draining:
			return state{memberCell(m), stateBetween}
		case m.Alive:
			return state{memberCell(m), stateUp}
		}
		return state{memberCell(m), stateDown}
	})
	r.highlight(a, &l,
		func(v Violation) bool { return mentions(v.Message, name) || strings.Contains(v.Message, "-"+name+" ") }, // or its claim
		func(v view) bool { return v.problem(name) != "" || v.mislabelled(name) },
		func(v view) bool {
			pod, m := v.pods[name], v.database.Member(name)
			return v.mislabelled(name) || v.problem(name) != "" && (m.Registered || m.Running) && (pod == nil || podReady(pod) != m.Alive)
		})
	return l
}

// subjectLane sets the resource's status against the database as a whole.
func (r *Result) subjectLane(a axis) lane {
	l := lane{Name: r.Plan.kind() + " " + r.Plan.subject().GetName()}
	l.Kubernetes = a.bars(func(v view) state {
		switch cluster, ok := v.subject.(*model.Cluster); {
		case !ok || v.gone:
			return state{v.status(), statePlain}
		case cluster.Status.Phase == model.Running:
			return state{string(cluster.Status.Phase), stateUp}
		default:
			return state{string(cluster.Status.Phase), stateBetween}
		}
	})
	l.Database = a.bars(func(v view) state {
		switch lost, ok := lostGroup(v.database); {
		case ok:
			return state{"data lost from " + cmp.Or(lost.Table, lost.Name), stateDown}
		case led(v.database):
			return state{"has a leader", stateUp}
		case v.database.Members != nil:
			return state{"no leader", stateBetween}
		}
		return state{}
	})
	untrue := func(v view) bool {
		cluster, ok := v.subject.(*model.Cluster)
		_, lost := lostGroup(v.database)
		return ok && !v.gone && cluster.Status.Phase == model.Running && (lost || len(v.disagreements) > 0)
	}
	r.highlight(a, &l, func(v Violation) bool { return v.Invariant == truthfulStatus }, untrue, untrue)
	return l
}

func lostGroup(d model.Database) (model.Group, bool) {
	if i := slices.IndexFunc(d.Groups, func(g model.Group) bool { return g.Lost }); i >= 0 {
		return d.Groups[i], true
	}
	return model.Group{}, false
}
