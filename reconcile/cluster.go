package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// ReconcileCluster takes the next steps towards the spec of the Cluster that req names.
func (c *Core) ReconcileCluster(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	cluster := new(model.Cluster)
	if err := c.Client.Get(ctx, req.NamespacedName, cluster); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if cluster.Terminating() {
		return result(pollInFlight, c.terminate(ctx, cluster))
	}
	if cluster.DeletionTimestamp == nil && controllerutil.AddFinalizer(cluster, finalizer) {
		if err := c.Client.Update(ctx, cluster); err != nil {
			return result(0, err)
		}
	}
	p, refusal, err := c.begin(ctx, cluster)
	switch {
	case err != nil:
		return result(0, err)
	case p == nil:
		return result(pollAtRest, c.writeStatus(ctx, cluster, summary(cluster, model.Failed, refusal.Error())))
	}
	err = p.converge(ctx)
	p.diagnose(ctx)
	status := p.status(refusal)
	if err := p.confirmVerdicts(ctx, status); err != nil {
		return result(0, err)
	}
	if writeErr := c.writeStatus(ctx, cluster, status); writeErr != nil {
		err = writeErr
	}
	return result(nextPoll(status), err)
}

// begin returns a pass over the cluster. If its spec cannot be run, the pass is
// over the last that could, so that a typo does not stop a failover; or nil.
func (c *Core) begin(ctx context.Context, cluster *model.Cluster) (p *pass, refusal, err error) {
	if p, refusal = c.newPass(cluster); refusal == nil {
		if refusal = p.load(ctx); !errors.As(refusal, new(obstacle)) {
			return p, nil, refusal
		}
	}
	earlier := cluster.DeepCopy()
	earlier.Spec, earlier.Status.AcceptedSpec = model.ClusterSpec{}, ""
	if json.Unmarshal([]byte(cluster.Status.AcceptedSpec), &earlier.Spec) != nil {
		return nil, refusal, nil
	}
	p, _, err = c.begin(ctx, earlier)
	return p, refusal, err
}

// nextPoll slows down as a change goes on without progress.
func nextPoll(status model.ClusterStatus) time.Duration {
	poll := pollAtRest
	for _, c := range status.Components {
		if !c.Phase.Steady() {
			poll = min(poll, max(pollInFlight, time.Since(c.LastProgressTime.Time).Truncate(pollAtRest)/6))
		}
	}
	return poll
}

// A pass is one look at a cluster, and what is done about it.
type pass struct {
	*Core
	cluster    *model.Cluster
	engine     engines.Definition
	admin      engines.Admin
	components []*component // in the order in which they start
	site       engines.Site
	view       engines.View
	// unreachable is why the database could not be asked, if it could not.
	// Then no instance has a member, and that proves nothing.
	unreachable error
}

// newPass returns an error if the spec cannot be run.
func (c *Core) newPass(cluster *model.Cluster) (*pass, error) {
	engine, components, err := Check(c.Engines, cluster)
	if err != nil {
		return nil, err
	}
	p := &pass{Core: c, cluster: cluster, engine: engine, admin: engine.Admin(c.Access), site: engines.Site{Cluster: cluster}}
	for _, described := range components {
		p.components = append(p.components, newComponent(cluster, described))
	}
	return p, nil
}

func (p *pass) voters() *component {
	return p.components[slices.IndexFunc(p.components, func(c *component) bool { return c.Voting })]
}

// converge leaves the reason for any wait or failure with its component.
func (p *pass) converge(ctx context.Context) (first error) {
	shared := cmp.Or(p.orderVersions(ctx), p.ensureShared(ctx))
	if p.unreachable = shared; shared == nil {
		p.unreachable = p.observe(ctx)
	}
	for _, c := range p.components {
		if p.unreachable != nil && !c.spec.Stop {
			// One that has lost its pod and its claim may still be a member.
			for _, in := range p.cluster.Status.Component(c.Name).Instances {
				p.instance(in.Name)
			}
		}
		err := shared
		if c.spec.Stop {
			err = p.stop(ctx, c)
		} else if err == nil {
			err = p.convergeComponent(ctx, c)
		}
		if err != nil && !stale(err) {
			c.wait("%v", err)
		}
		if first == nil {
			first = err
		}
	}
	return first
}

// observe asks the database for its members.
func (p *pass) observe(ctx context.Context) error {
	view, err := p.admin.Observe(ctx, &p.site)
	if voters := p.voters(); view.NeedsRepair && !voters.spec.Stop {
		failed := p.confirm(ctx, voters)
		if failed == nil {
			failed = p.admin.Repair(ctx, &p.site)
			view, err = p.admin.Observe(ctx, &p.site)
		}
		if view.NeedsRepair {
			voters.wait("the database is being repaired: %v", cmp.Or(failed, err, errors.New("there is more to do")))
		}
	}
	if err != nil {
		p.view.Roles = view.Roles
		return err
	}
	p.view = view
	for i, m := range view.Members {
		if in := p.instance(m.Instance); in != nil {
			in.member = &view.Members[i]
		}
	}
	return nil
}

func (p *pass) convergeComponent(ctx context.Context, c *component) error {
	for _, step := range [...]func(context.Context, *component) error{
		p.revokeFounder, p.label, p.ensureBudget, p.expose, p.configure, p.clearAway, p.provide, p.join, p.retire, p.roll, p.switchOver, p.evacuate,
	} {
		if err := step(ctx, c); err != nil {
			return err
		}
	}
	return nil
}
