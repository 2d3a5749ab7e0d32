package report

import (
	"cmp"
	"slices"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/props/internal/check"
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// The classes of a state.
const (
	stateUp      = "up"
	stateBetween = "between"
	stateDown    = "down"
	statePlain   = "plain"
)

func (r *Report) instanceLane(a axis, name string) lane {
	l := lane{Name: name}
	l.Kubernetes = a.bars(func(v view) look {
		switch pod := v.pods[name]; {
		case pod == nil && v.database.Member(name).Registered:
			return look{"no pod", stateDown}
		case pod == nil:
			return look{}
		case sim.PodRow(pod).Up() && state.Ready(pod):
			return look{podCell(pod), stateUp}
		case sim.PodRow(pod).Up(): // kubectl shows what a silent node last said
			return look{podCell(pod) + ", not ready", stateBetween}
		default:
			return look{podCell(pod), stateBetween}
		}
	})
	lived := false
	l.Database = a.bars(func(v view) look {
		m := v.database.Member(name)
		m.Shards = 0 // each move of one would start a new bar
		lived = lived || m.Alive
		switch {
		case !m.Registered && !m.Running:
			return look{}
		case !m.Registered || !lived || m.Alive && m.Draining:
			return look{memberCell(m), stateBetween}
		case m.Alive:
			return look{memberCell(m), stateUp}
		}
		return look{memberCell(m), stateDown}
	})
	r.highlight(a, &l,
		func(v check.Violation) bool { return isAbout(v, name) },
		func(v view) bool { return v.problem(name) != "" || v.mislabelled(name) },
		func(v view) bool {
			pod, m := v.pods[name], v.database.Member(name)
			return v.mislabelled(name) || v.problem(name) != "" && (m.Registered || m.Running) && (pod == nil || state.Ready(pod) != m.Alive)
		})
	return l
}

// subjectLane sets the resource's status against the database as a whole.
func (r *Report) subjectLane(a axis) lane {
	l := lane{Name: plan.Noun(r.Plan) + " " + plan.Subject(r.Plan).GetName()}
	l.Kubernetes = a.bars(func(v view) look {
		switch {
		case v.gone:
			return look{v.status.Phase, statePlain}
		case v.status.Well:
			return look{v.status.Phase, stateUp}
		}
		return look{v.status.Phase, stateBetween}
	})
	l.Database = a.bars(func(v view) look {
		switch lost, ok := lostGroup(v.database); {
		case ok:
			return look{"data lost from " + cmp.Or(lost.Table, lost.Name), stateDown}
		case state.Led(v.database):
			return look{"has a leader", stateUp}
		case v.database.Members != nil:
			return look{"no leader", stateBetween}
		}
		return look{}
	})
	untrue := func(v view) bool {
		_, lost := lostGroup(v.database)
		return v.status.Well && (lost || len(v.disagreements) > 0)
	}
	r.highlight(a, &l, aboutStatus, untrue, untrue)
	return l
}

func lostGroup(d model.Database) (model.Group, bool) {
	if i := slices.IndexFunc(d.Groups, func(g model.Group) bool { return g.Lost }); i >= 0 {
		return d.Groups[i], true
	}
	return model.Group{}, false
}
