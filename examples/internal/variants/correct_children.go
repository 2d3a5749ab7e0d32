package variants

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// childStyles make more objects than the plain operator, or delete more.
var childStyles = []Variant{{
	Name:  "cluster-role",
	Story: "It makes a ClusterRole for each Grid, and a finalizer deletes it.",
	change: func(o *operator) {
		o.labelled = append(o.labelled, &rbacv1.ClusterRole{})
		o.more = o.ensureNodeReader
		o.cleanUp = func(ctx context.Context, g *grid) error {
			return client.IgnoreNotFound(o.Delete(ctx, nodeReader(g)))
		}
	},
}, {
	Name:   "claims-go-on-scale-in",
	Story:  "It deletes the claim of a member that was scaled in, once the pod is gone.",
	change: func(o *operator) { o.more = o.removeSurplusClaims },
}, {
	Name:   "claims-go-on-deletion",
	Story:  "Its finalizer deletes the StatefulSet, and then the claims.",
	change: func(o *operator) { o.cleanUp = inOrder(o.removeSet, o.removeAll(&corev1.PersistentVolumeClaim{})) },
}, {
	Name:  "member-services",
	Story: "It makes a Service for each member, and deletes it on scale-in.",
	change: func(o *operator) {
		o.more = inOrder(o.putMemberServices, func(ctx context.Context, g *grid) error {
			return o.removeIf(ctx, &corev1.ServiceList{}, partOf(g, member), surplus(g))
		})
	},
}, {
	Name:  "hashed-configs",
	Story: "It names each ConfigMap after its content, and deletes the old ones when the rollout has ended.",
	change: func(o *operator) {
		o.nameConfigsByContent()
		o.more = func(ctx context.Context, g *grid) error {
			c, err := o.count(ctx, g)
			if !c.settled() {
				return err
			}
			return o.removeIf(ctx, &corev1.ConfigMapList{}, partOf(g, "config"), func(config client.Object) bool {
				return config.GetName() != o.hashedConfig(g).Name
			})
		}
	},
}, {
	Name:  "bootstrap-job",
	Story: "It runs a Job once for each Grid and keeps it as the record, or runs it again if it failed.",
	change: func(o *operator) {
		o.owned = append(o.owned, &batchv1.Job{})
		o.more = func(ctx context.Context, g *grid) error {
			job := bootstrapJob(g)
			err := o.ensure(ctx, g, job)
			if err != nil || !failed(job) {
				return err
			}
			return o.remove(ctx, job)
		}
	},
}, {
	Name:  "console",
	Story: "Beside the members it runs a web console of one pod, which has no budget and counts for nothing in the status.",
	change: func(o *operator) {
		o.owned = append(o.owned, &appsv1.Deployment{})
		o.more = func(ctx context.Context, g *grid) error { return o.ensure(ctx, g, console(g)) }
	},
}}

func failed(job *batchv1.Job) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Type == batchv1.JobFailed && c.Status == corev1.ConditionTrue
	})
}

func console(g *grid) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: g.child("-console"),
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: g.labels("console")},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: g.labels("console")},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "console", Image: "grid-console:1"}}},
			},
		},
	}
}
