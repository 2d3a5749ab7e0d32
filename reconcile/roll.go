package reconcile

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// roll deletes pods that need replacing. provide creates their successors.
func (p *pass) roll(ctx context.Context, c *component) error {
	// One that runs nothing costs nothing. Waiting for it to be healthy would
	// keep out the very change that mends it.
	var idle []client.Object
	for _, in := range c.instances {
		if in.pod == nil {
			continue
		}
		phase := in.pod.Status.Phase
		stuck := !in.running() && (phase == corev1.PodPending || in.blocked() != "")
		if stuck && in.outdated() || phase == corev1.PodFailed || phase == corev1.PodSucceeded {
			idle = append(idle, in.pod)
		}
	}
	if in := c.find(func(in *instance) bool {
		return in.starting() >= patience/2 && in.pod.DeletionTimestamp == nil && !p.busy(in)
	}); in != nil &&
		(p.unreachable != nil || p.admin.CheckStop(ctx, &p.site, in.name) == nil) {
		idle = append(idle, in.pod) // a hook hangs, and no probe runs until it has returned
	}
	if err := p.discard(ctx, c, idle...); err != nil || p.unreachable != nil {
		return err
	}
	in := c.next(func(in *instance) bool { return in.outdated() && in.stays() })
	if in == nil || c.find(func(other *instance) bool { return other != in && holdsUpRoll(other, in) }) != nil {
		return nil
	}
	if err := p.admin.CheckStop(ctx, &p.site, in.name); err != nil {
		c.wait("%s cannot be restarted yet: %v", in.name, err)
		return nil
	}
	if heir := c.heir(); c.WriteRole != "" && in.leads() && heir != nil {
		return p.moveLead(ctx, heir)
	}
	return p.discard(ctx, c, in.pod)
}

// holdsUpRoll reports whether another instance must settle before next is replaced.
func holdsUpRoll(other, next *instance) bool {
	switch {
	case other.leaving(), other.pod != nil && other.pod.DeletionTimestamp != nil:
		return true
	case other.rebuilding():
		return other.ready() || other.member == nil // it is about to leave, or has
	case other.outdated() && !next.ready():
		return false // both are down, and one must go first
	}
	return other.stays() && !other.ready()
}

// stop deletes the pods. The claims and the membership stay as they are.
func (p *pass) stop(ctx context.Context, c *component) error {
	// A pod on a dead node stays terminating, and must not go on as the leader.
	if err := p.label(ctx, c); err != nil {
		return err
	}
	var pods []client.Object
	for _, in := range c.instances {
		if in.pod != nil {
			pods = append(pods, in.pod)
		}
	}
	return p.discard(ctx, c, pods...)
}
