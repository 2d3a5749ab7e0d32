package variants

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// faultBugs need a crash, a stale view, or a child that someone deletes.
var faultBugs = []Variant{{
	Name:  "not-made-again",
	Story: "It skips its children once it has observed a generation, so one that is deleted is not made again.",
	change: func(o *operator) {
		o.work = func(ctx context.Context, g *grid) error {
			if g.Status.ObservedGeneration == g.Generation {
				return inOrder(o.roll, o.claims)(ctx, g)
			}
			return o.takeSteps(ctx, g)
		}
	},
}, {
	Name:   "services-unwatched",
	Story:  "It does not watch Services, so one that is deleted stays away until something else happens.",
	change: func(o *operator) { o.owned = without[*corev1.Service](o.owned) },
}, {
	Name:  "second-secret-lost",
	Story: "It takes the first Secret as proof of both, so after a crash between them the second is never made.",
	change: func(o *operator) {
		o.secrets = func(ctx context.Context, g *grid) error {
			found, err := findOwn(ctx, o.Client, g, &corev1.Secret{ObjectMeta: g.child("-admin")})
			if found || err != nil {
				return err
			}
			return o.ensureSecrets(ctx, g)
		}
	},
}, {
	Name:  "resize-lost",
	Story: "It grows claims only in the pass that deletes the old StatefulSet, so a crash just then leaves them small.",
	change: func(o *operator) {
		o.replaceSetToGrow(o.growClaims)
		o.claims = nothing
	},
}, {
	Name:  "password-reset-at-start",
	Story: "It remembers only in memory that it has chosen a password, and so chooses another at each start.",
	change: func(o *operator) {
		chosen := map[types.UID]bool{}
		o.secrets = inOrder(o.ensureSecrets, func(ctx context.Context, g *grid) error {
			if chosen[g.UID] {
				return nil
			}
			secret := &corev1.Secret{ObjectMeta: g.child("-admin")}
			err := o.put(ctx, o.live, g, secret, func() { secret.Data = newSecret(g, "-admin").Data })
			chosen[g.UID] = err == nil
			return err
		})
	},
}, {
	Name:  "job-run-twice",
	Story: "It gives its bootstrap Job a generated name and remembers it only in memory, so a restart or a lost reply makes a second.",
	change: func(o *operator) {
		started := map[types.UID]bool{}
		o.more = func(ctx context.Context, g *grid) error {
			if started[g.UID] {
				return nil
			}
			job := bootstrapJob(g)
			job.Name, job.GenerateName = "", job.Name+"-"
			job.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(g, groupVersion.WithKind("Grid"))}
			err := o.Create(ctx, job)
			started[g.UID] = err == nil
			return err
		}
	},
}, {
	Name:  "conflict-dropped",
	Story: "It takes a conflict on the ConfigMap for someone else's success, and skips it for the rest of that generation.",
	change: func(o *operator) {
		var done int64
		o.config = func(ctx context.Context, g *grid) error {
			found, err := findOwn(ctx, o.live, g, &corev1.ConfigMap{ObjectMeta: g.child("-config")})
			if err != nil || found && done == g.Generation {
				return err
			}
			err = o.putConfig(ctx, g)
			if err == nil || apierrors.IsConflict(err) {
				done, err = g.Generation, nil
			}
			return err
		}
	},
}, {
	Name:  "finalizer-added-last",
	Story: "It makes its ClusterRole before it adds the finalizer, so a deletion after a crash between them leaves the role.",
	change: func(o *operator) {
		o.cleanUp = func(ctx context.Context, g *grid) error { return client.IgnoreNotFound(o.Delete(ctx, nodeReader(g))) }
		o.read = func(ctx context.Context, key client.ObjectKey, g *grid) error {
			err := o.readGrid(ctx, key, g)
			if err != nil || g.DeletionTimestamp != nil {
				return err
			}
			return o.ensureNodeReader(ctx, g)
		}
	},
}, {
	Name:  "stale-size-deletes-claims",
	Story: "It deletes the claims beyond the size in its cache, so an old spec costs new members their data.",
	change: func(o *operator) {
		o.read = o.readCached
		o.more = func(ctx context.Context, g *grid) error {
			return o.removeIf(ctx, &corev1.PersistentVolumeClaimList{}, partOf(g, member), surplus(g))
		}
	},
}, {
	Name:  "stale-deletion-hits-successor",
	Story: "Its finalizer deletes by name and label, so an old view of a deleted Grid destroys the claims of the next of that name.",
	change: func(o *operator) {
		o.read = o.readCached
		o.cleanUp = inOrder(o.removeSet, o.removeAll(&corev1.PersistentVolumeClaim{}))
	},
}, {
	Name:  "switch-off-missed",
	Story: "It deletes the metrics Service only when it sees them go from on to off, which it misses if it is down just then.",
	change: func(o *operator) {
		wasOn := map[types.UID]bool{}
		o.metrics = func(ctx context.Context, g *grid) error {
			if !g.wantsMetrics() && !wasOn[g.UID] {
				return nil
			}
			err := o.switchMetrics(ctx, g)
			wasOn[g.UID] = g.wantsMetrics() || err != nil
			return err
		}
	},
}, {
	Name:  "termination-missed",
	Story: "It deletes a surplus member's claim only on seeing its pod terminate, so the claim stays if it misses that moment.",
	change: func(o *operator) {
		o.labelled = append(o.labelled, &corev1.Pod{})
		o.more = func(ctx context.Context, g *grid) error {
			var pods corev1.PodList
			err := o.List(ctx, &pods, partOf(g, member))
			if err != nil {
				return err
			}
			return o.removeIf(ctx, &corev1.PersistentVolumeClaimList{}, partOf(g, member), func(claim client.Object) bool {
				return surplus(g)(claim) && slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
					return pod.DeletionTimestamp != nil && ordinal(&pod) == ordinal(claim)
				})
			})
		}
	},
}}

func (o *operator) readCached(ctx context.Context, key client.ObjectKey, g *grid) error {
	return o.Get(ctx, key, g)
}

func without[Kind client.Object](kinds []client.Object) []client.Object {
	return slices.DeleteFunc(kinds, func(kind client.Object) bool {
		_, is := kind.(Kind)
		return is
	})
}
