package starrocks

import (
	"context"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/mysqlwire"
)

// admin implements [engines.Admin]. What it does to frontends is in
// frontends.go, and to backends in backends.go.
type admin struct{ engines.Access }

func (a admin) Observe(ctx context.Context, site *engines.Site) (view engines.View, err error) {
	err = a.with(ctx, site, func(s *session) error {
		backends, err := s.backends(ctx)
		view.ClusterID = s.clusterID
		for _, fe := range s.frontends {
			if fe.Instance != "" {
				view.Members = append(view.Members, fe.Member)
			}
		}
		for _, be := range backends {
			if be.Instance != "" {
				view.Members = append(view.Members, be.Member)
			}
		}
		return err
	})
	return view, err
}

// Initialize logs in with the empty password that root starts with.
func (a admin) Initialize(ctx context.Context, site *engines.Site) error {
	s, err := a.open(ctx, site, "")
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Exec(ctx, "SET PASSWORD = PASSWORD("+mysqlwire.String(site.Password)+")")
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
	if fe, _, err := layout(site.Cluster); err != nil || component == fe {
		return 1, "the metadata needs a frontend", err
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
