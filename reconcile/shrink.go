package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
)

// retire has one instance leave the membership.
func (p *pass) retire(ctx context.Context, c *component) error {
	in := c.next(func(in *instance) bool { return in.member != nil && !in.stays() })
	if in == nil {
		return nil
	}
	if in.member.Draining {
		c.wait("%s is handing over its data, with %d shards to go", in.name, in.member.Shards)
		if in.member.Shards > 0 {
			return nil
		}
	}
	// Grow before shrinking, and let the last rebuilt instance return before the next leaves.
	if c.find(func(other *instance) bool {
		return other.stays() && !other.ready() || other.wanted && other.member == nil
	}) != nil {
		return nil
	}
	if room, err := p.makeRoom(ctx, in); !room {
		return err
	}
	if heir := c.heir(); in.leads() && heir == nil {
		c.wait("%s leads, and no other instance is ready to", in.name)
		return nil
	} else if in.leads() {
		return p.moveLead(ctx, heir)
	}
	if err := p.confirm(ctx, c); err != nil {
		return err
	}
	if in.data() != nil && !in.leaving() {
		if err := p.setMark(ctx, in, annotationLeaving, "true"); err != nil {
			return err
		}
	}
	if err := p.admin.Leave(ctx, &p.site, in.name); err != nil {
		c.wait("%s cannot leave yet: %v", in.name, err)
	}
	return nil
}

// next returns the candidate to take down first: one that is well under way, then one that is down
// anyway and may be what holds up the rest, then one that has begun, the leader last, and otherwise the highest ordinal.
func (c *component) next(candidate func(*instance) bool) (best *instance) {
	rank := func(in *instance) int {
		underWay := in.leaving() && (!in.ready() || in.member.Draining)
		return slices.Index([]bool{underWay, !in.ready(), in.leaving(), !in.leads(), true}, true)
	}
	for _, in := range c.instances {
		if candidate(in) && (best == nil || rank(in) <= rank(best)) {
			best = in
		}
	}
	return best
}

// makeRoom reports whether the other members can hold the data. For a rebuild
// it borrows one more if they cannot, which leaves as surplus afterwards.
func (p *pass) makeRoom(ctx context.Context, in *instance) (room bool, err error) {
	c, others := in.component, 0
	for _, other := range c.instances {
		if other != in && other.member != nil && !other.member.Draining {
			others++
		}
	}
	need, why, err := p.admin.MinSize(ctx, &p.site, c.Name)
	switch {
	case err != nil:
		c.wait("%s cannot leave yet: %v", in.name, err)
	case others >= need:
		return true, nil
	case !in.wanted || c.find(func(other *instance) bool { return !other.wanted }) != nil:
		c.wait("%s cannot leave: %s, and %d instances would remain", in.name, why, others)
	default:
		larger := *c.spec
		larger.Replicas++
		spare := p.cluster.Instances(&larger)[c.spec.Replicas]
		if err := p.confirm(ctx, c); err != nil {
			return false, err
		}
		p.event(p.cluster, corev1.EventTypeNormal, "Borrowing", fmt.Sprintf("Adding %s while %s is rebuilt: %s", spare, in.name, why))
		return false, p.createClaims(ctx, p.instance(spare), false)
	}
	return false, nil
}

// clearAway deletes what is left of an instance that is no member. As a rule its claims
// go only when it is still none with its pod gone, because a process may register itself as it starts.
func (p *pass) clearAway(ctx context.Context, c *component) error {
	var doomed []client.Object
	for _, in := range c.instances {
		// A lost claim is replaced by an empty one. It stays the same member, as with a disk that was emptied.
		switch lost := in.lost(); {
		case lost != nil && in.stays() && in.pod == nil:
			doomed = append(doomed, lost)
		case lost != nil && in.pod != nil:
			doomed = append(doomed, in.pod)
		case p.unreachable != nil || in.member != nil || in.stays():
		case in.pod != nil && c.Voting && p.view.Roles[in.name] != "" && in.data() != nil:
			// It has said itself that it is no member, and no voter registers itself. With its pod
			// gone and its disk still there, a failover would have to wait to hear that again.
			doomed = append(append(doomed, in.otherClaims()...), in.data(), in.pod)
		case in.pod != nil:
			doomed = append(doomed, in.pod)
		case len(in.otherClaims()) > 0:
			doomed = append(doomed, in.otherClaims()...)
		case in.data() != nil: // it goes last, since it is what says that the instance is leaving
			doomed = append(doomed, in.data())
		}
	}
	return p.discard(ctx, c, doomed...)
}

// otherClaims returns all but the data claim.
func (in *instance) otherClaims() (claims []client.Object) {
	for _, volume := range slices.Sorted(maps.Keys(in.claims)) {
		if volume != engines.DataVolume {
			claims = append(claims, in.claims[volume])
		}
	}
	return claims
}

// discard deletes objects of a component, once it has confirmed that the view is current.
func (p *pass) discard(ctx context.Context, c *component, objects ...client.Object) error {
	objects = slices.DeleteFunc(objects, func(obj client.Object) bool { return obj.GetDeletionTimestamp() != nil })
	if len(objects) == 0 {
		return nil
	}
	if err := p.confirm(ctx, c); err != nil {
		return err
	}
	if err := p.delete(ctx, objects...); err != nil {
		return err
	}
	return errStale // by our own doing
}

// delete names each object by UID, so that it cannot hit a successor.
func (c *Core) delete(ctx context.Context, objects ...client.Object) error {
	for _, obj := range objects {
		if obj.GetDeletionTimestamp() != nil {
			continue
		}
		if err := c.Client.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("delete %s: %w", obj.GetName(), err)
		}
	}
	return nil
}
