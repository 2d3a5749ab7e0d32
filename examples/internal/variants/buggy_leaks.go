package variants

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// leakBugs leave something behind, be it the Grid itself.
var leakBugs = []Variant{{
	Name:   "member-services-leak",
	Story:  "It makes a Service for each member, and deletes none on scale-in.",
	change: func(o *operator) { o.more = o.putMemberServices },
}, {
	Name:   "old-configs-leak",
	Story:  "It names each ConfigMap after its content, and never deletes the old ones.",
	change: (*operator).nameConfigsByContent,
}, {
	Name:  "unowned-config-leaks",
	Story: "It publishes the Grid's address in a ConfigMap with no owner, which outlives the Grid.",
	change: func(o *operator) {
		o.more = func(ctx context.Context, g *grid) error {
			address := &corev1.ConfigMap{ObjectMeta: g.child("-address"), Data: map[string]string{"host": g.Name + "." + g.Namespace}}
			found, err := find(ctx, o.Client, address)
			if found || err != nil {
				return err
			}
			return o.Create(ctx, address)
		}
	},
}, {
	Name:   "cluster-role-leaks",
	Story:  "It makes a ClusterRole for each Grid, and has no finalizer to delete it.",
	change: func(o *operator) { o.more = o.ensureNodeReader },
}, {
	Name:  "finalizer-stays",
	Story: "Its finalizer waits for the members to go, and they are only collected once the Grid has gone.",
	change: func(o *operator) {
		o.cleanUp = func(ctx context.Context, g *grid) error {
			c, err := o.count(ctx, g)
			if c.existing > 0 {
				return errNotYet
			}
			return err
		}
	},
}}
