package variants

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// statusStyles tell the truth in other words.
var statusStyles = []Variant{{
	Name:  "heartbeat",
	Story: "It stamps the status once a minute, to show that it is alive.",
	change: func(o *operator) {
		o.pass = o.repeatEvery(time.Minute)
		o.summarize = func(g *grid, c census) {
			summarize(g, c)
			if time.Since(g.Status.LastChecked.Time) >= time.Minute {
				g.Status.LastChecked = metav1.Now()
			}
		}
	},
}, {
	Name:  "phase",
	Story: "It reports a phase, and no conditions.",
	change: func(o *operator) {
		o.summarize = func(g *grid, c census) {
			g.Status.ReadyReplicas = c.ready
			switch {
			case !c.settled():
				g.Status.Phase = "Progressing"
			case g.paused():
				g.Status.Phase = "Paused"
			default:
				g.Status.Phase = "Running"
			}
		}
	},
}, {
	Name:  "available-by-quorum",
	Story: "It reports Available while a majority is ready, and Degraded while any member is not.",
	change: func(o *operator) {
		o.summarize = func(g *grid, c census) {
			g.Status.ReadyReplicas = c.ready
			message := fmt.Sprintf("%d of %d members are ready", c.ready, c.wanted)
			switch {
			case g.paused():
				setCondition(g, "Available", metav1.ConditionFalse, "Paused", message)
			case c.ready > c.wanted/2:
				setCondition(g, "Available", metav1.ConditionTrue, "Quorum", message)
			default:
				setCondition(g, "Available", metav1.ConditionFalse, "NoQuorum", message)
			}
			if c.ready < c.wanted {
				setCondition(g, "Degraded", metav1.ConditionTrue, "MembersDown", message)
			} else {
				setCondition(g, "Degraded", metav1.ConditionFalse, "NoMemberDown", message)
			}
		}
	},
}, {
	Name:  "refuses-too-few",
	Story: "It refuses to run fewer than three members, and says so in the status.",
	change: func(o *operator) {
		const fewest = 3
		refused := func(g *grid) bool { return !g.paused() && g.Spec.Replicas < fewest }
		o.shapeSet = func(g *grid, set *appsv1.StatefulSet) {
			o.shapeStatefulSet(g, set)
			if refused(g) {
				set.Spec.Replicas = new(int32(fewest))
			}
		}
		o.summarize = func(g *grid, c census) {
			if !refused(g) {
				summarize(g, c)
				return
			}
			g.Status.ReadyReplicas = c.ready
			setCondition(g, ready, metav1.ConditionFalse, "InvalidSpec", "spec.replicas is refused: a Grid needs at least three members")
		}
	},
}, {
	Name:  "pause-is-hands-off",
	Story: "To it a pause means that the members run on and nothing is touched, and the status says so.",
	change: func(o *operator) {
		o.work = func(ctx context.Context, g *grid) error {
			if g.paused() {
				return nil
			}
			return o.takeSteps(ctx, g)
		}
		o.summarize = func(g *grid, c census) {
			if !g.paused() {
				summarize(g, c)
				return
			}
			g.Status.ReadyReplicas = c.ready
			setCondition(g, ready, metav1.ConditionUnknown, "Paused", "reconciliation is paused")
		}
	},
}}
