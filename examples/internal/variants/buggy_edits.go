package variants

import (
	"context"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrl "sigs.k8s.io/controller-runtime"
)

// editBugs show after an edit, with no fault.
var editBugs = []Variant{{
	Name:  "resources-ignored",
	Story: "It sets the members' resources at creation, and leaves them out of updates.",
	change: func(o *operator) {
		o.shapeSet = func(g *grid, set *appsv1.StatefulSet) {
			old := set.Spec.Template.Spec.DeepCopy().Containers
			o.shapeStatefulSet(g, set)
			if len(old) > 0 {
				set.Spec.Template.Spec.Containers[0].Resources = old[0].Resources
			}
		}
	},
}, {
	Name:  "config-written-once",
	Story: "It creates the ConfigMap and never updates it, so members restart into their old settings.",
	change: func(o *operator) {
		o.config = func(ctx context.Context, g *grid) error {
			return o.ensure(ctx, g, &corev1.ConfigMap{ObjectMeta: g.child("-config"), Data: o.configData(g)})
		}
	},
}, {
	Name:  "annotation-stays",
	Story: "It merges annotations into the Service's own, so one that is removed from the spec stays.",
	change: func(o *operator) {
		o.shapeService = func(g *grid, service *corev1.Service) {
			merged := map[string]string{}
			maps.Copy(merged, service.Annotations)
			shapeService(g, service)
			maps.Copy(merged, service.Annotations)
			service.Annotations = merged
		}
	},
}, {
	Name:  "removal-looks-equal",
	Story: "It compares templates with DeepDerivative, to which a removed node selector or request is no change.",
	change: func(o *operator) {
		o.shapePod = func(g *grid, pod *corev1.PodTemplateSpec) {
			wanted := pod.DeepCopy()
			o.shapeMember(g, wanted)
			if !equality.Semantic.DeepDerivative(wanted, pod) {
				*pod = *wanted
			}
		}
	},
}, {
	Name:  "metrics-stay-on",
	Story: "It skips the metrics step when they are off, so their Service is never deleted.",
	change: func(o *operator) {
		o.metrics = func(ctx context.Context, g *grid) error {
			if !g.wantsMetrics() {
				return nil
			}
			return o.switchMetrics(ctx, g)
		}
	},
}, {
	Name:  "stays-paused",
	Story: "It ends a pause only if the field is there and false, not if it is removed.",
	change: func(o *operator) {
		o.shapeSet = func(g *grid, set *appsv1.StatefulSet) {
			stopped := set.Spec.Replicas != nil && *set.Spec.Replicas == 0
			o.shapeStatefulSet(g, set)
			if stopped && g.Spec.Paused == nil {
				set.Spec.Replicas = new(int32(0))
			}
		}
	},
}, {
	Name:  "budget-of-first-size",
	Story: "It works out the budget's minAvailable once, so the budget no longer fits after scaling.",
	change: func(o *operator) {
		o.shapeBudget = func(g *grid, budget *policyv1.PodDisruptionBudget) {
			if budget.Spec.MinAvailable == nil {
				budget.Spec.MinAvailable = new(intstr.FromInt32(g.Spec.Replicas - 1))
			}
		}
	},
}, {
	Name:  "immutable-claim-template",
	Story: "It writes a new storage size into the StatefulSet's claim template, which the API refuses for ever.",
	change: func(o *operator) {
		o.shapeSet = func(g *grid, set *appsv1.StatefulSet) {
			o.shapeStatefulSet(g, set)
			set.Spec.VolumeClaimTemplates[0].Spec.Resources = claimSpec(g).Resources
		}
	},
}, {
	Name:  "password-for-each-edit",
	Story: "It builds the admin Secret anew for each generation, so any edit changes the password.",
	change: func(o *operator) {
		o.secrets = inOrder(o.ensureSecrets, func(ctx context.Context, g *grid) error {
			if g.Generation == 1 || g.Status.ObservedGeneration == g.Generation {
				return nil
			}
			secret := &corev1.Secret{ObjectMeta: g.child("-admin")}
			return o.put(ctx, o.live, g, secret, func() { secret.Data = newSecret(g, "-admin").Data })
		})
	},
}, {
	Name:  "nil-resources",
	Story: "It logs the CPU request without checking that the optional resources are there.",
	change: func(o *operator) {
		o.members = func(ctx context.Context, g *grid) error {
			ctrl.LoggerFrom(ctx).Info("Sizing the members", "milliCPU", g.Spec.Resources.MilliCPU)
			return o.putSet(ctx, g)
		}
	},
}}
