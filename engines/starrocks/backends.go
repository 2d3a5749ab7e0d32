package starrocks

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/mysqlwire"
	"github.com/driftsim/driftsim/engines/internal/voters"
)

// A backend is a row of SHOW BACKENDS.
type backend struct {
	engines.Member
	id, address string
}

func (b backend) is(instance string) bool { return b.Instance == instance }

func (s *session) backends(ctx context.Context) ([]backend, error) {
	rows, err := s.Query(ctx, "SHOW BACKENDS", "BackendId", "IP", "HeartbeatPort", "Alive", "SystemDecommissioned", "TabletNum", "ErrMsg")
	if err != nil {
		return nil, err
	}
	backends := make([]backend, len(rows))
	for i, row := range rows {
		tablets, err := row.Int("TabletNum")
		if err != nil {
			return nil, err
		}
		backends[i] = backend{
			Member: engines.Member{
				Instance: engines.InstanceAt(s.site.Cluster, row.Text("IP")),
				Alive:    row.Bool("Alive"),
				Draining: row.Bool("SystemDecommissioned"),
				Shards:   tablets,
				Problem:  row.Text("ErrMsg"),
			},
			id:      row.Text("BackendId"),
			address: row.Text("IP") + ":" + row.Text("HeartbeatPort"),
		}
	}
	return backends, nil
}

// addBackend is for one that was dropped while it ran. One that is starting registers itself.
func (s *session) addBackend(ctx context.Context, instance string) error {
	if !s.site.Instance(instance).Up {
		return nil
	}
	backends, err := s.backends(ctx)
	if _, ok := find(backends, instance); ok || err != nil {
		return err
	}
	return s.Exec(ctx, "ALTER SYSTEM ADD BACKEND "+mysqlwire.String(address(s.host(s.be, instance), heartbeatPort)))
}

// drainBackend decommissions. DROP BACKEND moves no data, so it is only for an empty one.
func (s *session) drainBackend(ctx context.Context, instance string) error {
	backends, err := s.backends(ctx)
	be, ok := find(backends, instance)
	switch {
	case !ok || be.Draining && be.Shards > 0:
		return err
	case be.Draining: // StarRocks would drop it too, unless drop_backend_after_decommission is off
		return s.Exec(ctx, "ALTER SYSTEM DROP BACKEND "+mysqlwire.String(be.address))
	}
	remaining := len(slices.DeleteFunc(backends, func(b backend) bool { return b.Draining })) - 1
	if err := s.fitStatistics(ctx, remaining); err != nil {
		return err
	}
	return s.Exec(ctx, "ALTER SYSTEM DECOMMISSION BACKEND "+mysqlwire.String(be.address))
}

// checkStopBackend asks about each tablet, because a backend is alive and ready
// well before it has caught up on the writes that it missed.
func (s *session) checkStopBackend(ctx context.Context, instance string) error {
	backends, err := s.backends(ctx)
	be, ok := find(backends, instance)
	if !ok {
		return err
	}
	working := map[string]bool{}
	for _, other := range backends {
		working[other.id] = other.id != be.id && voters.Working(s.site, other.Member)
	}
	tables, err := s.tables(ctx)
	if err != nil {
		return err
	}
	for _, t := range tables {
		// With fewer copies, writes stop whichever backend restarts.
		if t.copies >= 3 {
			if err := s.checkTablets(ctx, t, be.id, working); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) checkTablets(ctx context.Context, t table, stopping string, working map[string]bool) error {
	rows, err := s.replicas(ctx, t, "OK")
	if err != nil {
		return err
	}
	elsewhere := map[string]int{}
	for _, row := range rows {
		if working[row.Text("BackendId")] {
			elsewhere[row.Text("TabletId")]++
		}
	}
	for _, row := range rows {
		if id := row.Text("TabletId"); row.Text("BackendId") == stopping && elsewhere[id] < voters.Majority(t.copies) {
			return fmt.Errorf("tablet %s of %v has %d good replicas elsewhere, and writes take %d", id, t, elsewhere[id], voters.Majority(t.copies))
		}
	}
	return nil
}
