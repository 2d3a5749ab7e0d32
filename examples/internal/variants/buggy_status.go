package variants

import (
	"cmp"
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// statusBugs leave the children right, and the status false or restless.
var statusBugs = []Variant{{
	Name:  "generation-falls-behind",
	Story: "It reports the StatefulSet's generation as the observed one, which falls behind at any edit that leaves the members alone.",
	change: func(o *operator) {
		var generation int64
		o.members = func(ctx context.Context, g *grid) error {
			set := &appsv1.StatefulSet{ObjectMeta: g.child("")}
			err := o.put(ctx, o.live, g, set, func() { o.shapeSet(g, set) })
			generation = set.Generation
			return err
		}
		o.summarize = func(g *grid, c census) {
			summarize(g, c)
			g.Status.ObservedGeneration = generation
		}
	},
}, {
	Name:  "generation-observed-early",
	Story: "It records a generation before it does any work, so the last Ready seems to be about the new spec.",
	change: func(o *operator) {
		o.work = inOrder(func(ctx context.Context, g *grid) error {
			if g.Status.ObservedGeneration == g.Generation {
				return nil
			}
			g.Status.ObservedGeneration = g.Generation
			for i := range g.Status.Conditions {
				g.Status.Conditions[i].ObservedGeneration = g.Generation
			}
			return o.Status().Update(ctx, g)
		}, o.takeSteps)
	},
}, {
	Name:  "ready-sticks",
	Story: "Once Ready is true, only a pause makes it false.",
	change: func(o *operator) {
		o.summarize = func(g *grid, c census) {
			if isReady(g) && !g.paused() {
				g.Status.ReadyReplicas = c.ready
				setCondition(g, ready, metav1.ConditionTrue, "MembersReady", "every member is ready")
				return
			}
			summarize(g, c)
		}
	},
}, {
	Name:  "failure-sticks",
	Story: "It treats the loss of a member as final, so Ready stays false after the member is back, until the next edit.",
	change: func(o *operator) {
		o.summarize = func(g *grid, c census) {
			last := meta.FindStatusCondition(g.Status.Conditions, ready)
			sameSpec := last != nil && last.ObservedGeneration == g.Generation
			if sameSpec && (last.Reason == "MemberLost" || isReady(g) && !c.settled()) {
				g.Status.ReadyReplicas = c.ready
				setCondition(g, ready, metav1.ConditionFalse, "MemberLost", "a member has failed")
				return
			}
			summarize(g, c)
		}
	},
}, {
	Name:  "counts-unready-members",
	Story: "It reports the members that exist as the number that are ready.",
	change: func(o *operator) {
		o.summarize = func(g *grid, c census) {
			summarize(g, c)
			g.Status.ReadyReplicas = c.existing
		}
	},
}, {
	Name:  "count-never-zero",
	Story: "It takes a ready count of zero for one that is unknown, and keeps the last.",
	change: func(o *operator) {
		o.summarize = func(g *grid, c census) {
			last := g.Status.ReadyReplicas
			summarize(g, c)
			g.Status.ReadyReplicas = cmp.Or(c.ready, last)
		}
	},
}, {
	Name:  "members-unwatched",
	Story: "It watches neither the StatefulSet nor its budget, so the status is of whenever it last happened to look.",
	change: func(o *operator) {
		o.owned = without[*appsv1.StatefulSet](o.owned)
		o.owned = without[*policyv1.PodDisruptionBudget](o.owned)
	},
}, {
	Name:  "counter-loop",
	Story: "It counts its passes in the status, and each such write starts the next pass.",
	change: func(o *operator) {
		o.summarize = func(g *grid, c census) {
			summarize(g, c)
			g.Status.Passes++
		}
	},
}, {
	Name:  "timestamp-loop",
	Story: "It stamps the status after a health check that takes two seconds, and each stamp starts the next pass.",
	change: func(o *operator) {
		o.summarize = func(g *grid, c census) {
			time.Sleep(2 * time.Second) // stands for the check
			summarize(g, c)
			g.Status.LastChecked = metav1.Now()
		}
	},
}}
