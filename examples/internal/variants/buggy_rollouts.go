package variants

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// rolloutBugs take down too many members, or keep them from being replaced.
var rolloutBugs = []Variant{{
	Name:  "restarts-all-at-once",
	Story: "It deletes every outdated pod in one pass, ready or not.",
	change: func(o *operator) {
		o.roll = func(ctx context.Context, g *grid) error {
			_, outdated, err := o.podsOfSet(ctx, g)
			if err != nil {
				return err
			}
			return o.removePods(ctx, outdated)
		}
	},
}, {
	Name:  "restarts-through-zero",
	Story: "It applies new settings by scaling to zero and back.",
	change: func(o *operator) {
		o.shapeSet = func(g *grid, set *appsv1.StatefulSet) {
			running := set.Spec.Template.Annotations[checksumAnnotation]
			if running != checksum(o.render(g)) && set.Status.Replicas > 0 {
				set.Spec.Replicas = new(int32(0))
				return
			}
			o.shapeStatefulSet(g, set)
		}
	},
}, {
	Name:  "roll-does-not-wait",
	Story: "It rolls the pods itself, and goes on to the next as soon as the last exists again, ready or not.",
	change: func(o *operator) {
		o.shapeSet = o.shapeOnDelete
		o.roll = func(ctx context.Context, g *grid) error {
			all, outdated, err := o.podsOfSet(ctx, g)
			if err != nil || len(outdated) == 0 || len(all) != int(g.size()) {
				return err
			}
			return o.remove(ctx, &outdated[len(outdated)-1])
		}
	},
}, {
	Name:  "restarts-for-ever",
	Story: "It stamps the template with the time in every pass, so each change in a member starts another rollout.",
	change: func(o *operator) {
		o.shapePod = func(g *grid, pod *corev1.PodTemplateSpec) {
			o.shapeMember(g, pod)
			pod.Annotations["grid.example.com/reconciledAt"] = time.Now().Format(time.RFC3339)
		}
	},
}, {
	Name:   "no-recovery",
	Story:  "It leaves rollouts wholly to the StatefulSet, which waits for ever on a pod that a bad edit broke, even once that is taken back.",
	change: func(o *operator) { o.roll = nothing },
}, {
	Name:  "waits-for-health",
	Story: "It holds back a new template while a member is down, so the edit that would mend the member never arrives.",
	change: func(o *operator) {
		o.shapeSet = func(g *grid, set *appsv1.StatefulSet) {
			if set.Status.ReadyReplicas < set.Status.Replicas {
				set.Spec.Replicas = new(g.size())
				return
			}
			o.shapeStatefulSet(g, set)
		}
	},
}, {
	Name:  "budget-blocks-drains",
	Story: "Its budget asks that every member be available, so no node with one can be drained.",
	change: func(o *operator) {
		o.shapeBudget = func(g *grid, budget *policyv1.PodDisruptionBudget) {
			budget.Spec.MinAvailable = new(intstr.FromInt32(g.Spec.Replicas))
		}
	},
}}
