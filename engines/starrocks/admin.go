package starrocks

import (
	"context"
	"errors"
	"slices"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/sqlclient"
	"github.com/driftsim/driftsim/engines/voters"
)

// admin implements [engines.Admin]. What it does to frontends is in
// frontends.go, and to backends in backends.go.
type admin struct{ engines.Access }

func (a admin) Observe(ctx context.Context, site *engines.Site) (view engines.View, err error) {
	err = a.with(ctx, site, func(s *session) error {
		backends, err := s.backends(ctx)
		if err != nil {
			return err
		}
		view.ClusterID = s.clusterID
		for _, fe := range s.frontends {
			view.Add(a.checkAnswers(ctx, s, fe.Member), fe.address)
		}
		for _, be := range backends {
			view.Add(be.Member, be.address)
		}
		// With a member down or draining, tablets are unhealthy for a known reason.
		if view.Problem == "" && !s.sharedData && !slices.ContainsFunc(view.Members, func(m engines.Member) bool { return !m.Alive || m.Draining }) {
			view.Problem, err = s.lostData(ctx)
		}
		return err
	})
	view.NeedsRepair = errors.Is(err, errUninitialized)
	return view, err
}

// checkAnswers checks that a frontend takes a connection. One that hangs still answers
// heartbeats and probes, so the Service goes on sending clients to it.
func (a admin) checkAnswers(ctx context.Context, s *session, fe engines.Member) engines.Member {
	if fe.Instance == "" || fe.Instance == s.instance || !voters.Working(s.site, fe) {
		return fe
	}
	err, tried := s.failures[fe.Instance]
	if !tried {
		var conn *sqlclient.Conn
		if conn, err = sqlclient.Open(ctx, a.Connector, address(s.host(s.fe, fe.Instance), queryPort), s.site.Password); err == nil {
			conn.Close()
			return fe
		}
	}
	fe.Alive, fe.Problem = false, "it does not answer: "+err.Error()
	return fe
}

// Repair sets root's password, which starts empty. StarRocks mends all else itself.
func (a admin) Repair(ctx context.Context, site *engines.Site) error {
	s, err := a.open(ctx, site, "")
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Exec(ctx, "SET PASSWORD = PASSWORD("+sqlclient.String(site.Password)+")")
}

func (a admin) Join(ctx context.Context, site *engines.Site, instance string) error {
	return a.either(ctx, site, instance, (*session).addFrontend, (*session).addBackend)
}

func (a admin) CheckStop(ctx context.Context, site *engines.Site, instance string) error {
	return a.either(ctx, site, instance, (*session).checkStopFrontend, (*session).checkStopBackend)
}

func (a admin) Leave(ctx context.Context, site *engines.Site, instance string) error {
	return a.either(ctx, site, instance, (*session).dropFrontend, (*session).drainBackend)
}

func (a admin) either(ctx context.Context, site *engines.Site, instance string, frontend, backend func(*session, context.Context, string) error) error {
	return a.with(ctx, site, func(s *session) error {
		if s.isFrontend(instance) {
			return frontend(s, ctx, instance)
		}
		return backend(s, ctx, instance)
	})
}

func (a admin) MinSize(ctx context.Context, site *engines.Site, component string) (n int, why string, err error) {
	switch l, err := layoutOf(site.Cluster); {
	case err != nil || component == l.fe.Name:
		return 1, "the metadata needs a frontend", err
	case l.sharedData:
		return 1, "queries need a compute node", nil
	}
	err = a.with(ctx, site, func(s *session) (err error) {
		n, why, err = s.minBackends(ctx)
		return err
	})
	return n, why, err
}

func (a admin) Switchover(ctx context.Context, site *engines.Site, instance string) error {
	return a.with(ctx, site, func(s *session) error { return s.transferLeader(ctx, a.Exec, instance) })
}
