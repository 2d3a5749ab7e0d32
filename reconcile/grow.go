package reconcile

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// provide creates the claims and pods that are missing.
func (p *pass) provide(ctx context.Context, c *component) error {
	if p.unreachable != nil && !c.Voting {
		return nil // they would only crash and back off
	}
	if err := p.appointFounder(ctx, c); err != nil {
		return err
	}
	for _, in := range c.instances {
		// One that is to go still needs its pod: to hand over its data, and for
		// the quorum that must agree to drop it.
		maybeMember := in.member != nil || p.unreachable != nil
		if in.stays() || maybeMember && in.data() != nil {
			if err := p.provideInstance(ctx, in); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) provideInstance(ctx context.Context, in *instance) error {
	// An old spec, or an old list of claims, would bring back an instance that has left.
	if len(in.claims) < len(in.component.spec.Volumes) || in.pod == nil && (in.data() == nil || in.data().DeletionTimestamp == nil) {
		if err := p.confirm(ctx, in.component); err != nil {
			return err
		}
	}
	if err := p.createClaims(ctx, in, false); err != nil {
		return err
	}
	for _, volume := range in.component.spec.Volumes {
		claim := in.claims[volume.Name]
		if claim.DeletionTimestamp != nil || claim.Status.Phase == corev1.ClaimLost {
			return nil
		}
		if claim.Status.Phase == corev1.ClaimBound && volume.Size.Cmp(*claim.Spec.Resources.Requests.Storage()) > 0 {
			if err := p.resize(ctx, in, claim, volume.Size); apierrors.IsForbidden(err) {
				in.component.cannotGrow = cmp.Or(in.component.cannotGrow, err.Error()) // the pod is needed all the same
			} else if err != nil {
				return err
			}
		}
	}
	if in.pod != nil {
		return nil
	}
	pod := p.newPod(in)
	if err := p.create(ctx, "pod", pod); err != nil {
		return err
	}
	in.pod = pod
	return nil
}

func (p *pass) createClaims(ctx context.Context, in *instance, founder bool) error {
	for _, volume := range in.component.spec.Volumes {
		if in.claims[volume.Name] != nil {
			continue
		}
		claim := p.newClaim(in, volume, founder)
		if err := p.create(ctx, "claim", claim); err != nil {
			return err
		}
		in.setClaim(claim)
	}
	return nil
}

// join registers one running instance that should be a member and is not.
func (p *pass) join(ctx context.Context, c *component) error {
	if p.unreachable != nil {
		return nil
	}
	in := c.find(func(in *instance) bool {
		// Those that do not vote register themselves before they are up.
		return !in.joined() && in.stays() && (in.up() || c.Voting && in.running() && in.pod.DeletionTimestamp == nil)
	})
	if in == nil {
		return nil
	}
	if err := p.confirm(ctx, c); err != nil {
		return err
	}
	if err := p.admin.Join(ctx, &p.site, in.name); err != nil {
		c.wait("%s cannot join yet: %v", in.name, err)
	}
	return nil
}
