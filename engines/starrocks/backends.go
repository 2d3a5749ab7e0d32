package starrocks

import (
	"context"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/sqlclient"
	"github.com/driftsim/driftsim/engines/voters"
)

// A backend is a row of SHOW BACKENDS or, with shared data, of SHOW COMPUTE NODES.
type backend struct {
	engines.Member
	id, address string
}

func (b backend) is(instance string) bool { return b.Instance == instance }

func (s *session) backends(ctx context.Context) ([]backend, error) {
	statement, columns := "SHOW BACKENDS", []string{sqlclient.First, "IP", "HeartbeatPort", "Alive", "SystemDecommissioned", "ErrMsg", "TabletNum"}
	if s.sharedData {
		statement, columns = "SHOW COMPUTE NODES", columns[:len(columns)-1]
	}
	rows, err := s.Query(ctx, statement, columns...)
	backends := make([]backend, len(rows))
	for i, row := range rows {
		backends[i] = backend{
			Member: engines.Member{
				Instance: engines.InstanceAt(s.site.Cluster, row.Text("IP")),
				Alive:    row.Bool("Alive"),
				Draining: row.Bool("SystemDecommissioned"),
				Problem:  row.Text("ErrMsg"),
			},
			id:      row.Text(sqlclient.First),
			address: row.Text("IP") + ":" + row.Text("HeartbeatPort"),
		}
		if !s.sharedData && err == nil {
			backends[i].Shards, err = row.Int("TabletNum")
		}
	}
	if err != nil {
		return nil, err
	}
	return backends, nil
}

func (s *session) alterBackend(ctx context.Context, verb, address string) error {
	noun := " BACKEND "
	if s.sharedData {
		noun = " COMPUTE NODE "
	}
	return s.Exec(ctx, "ALTER SYSTEM "+verb+noun+sqlclient.String(address))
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
	return s.alterBackend(ctx, "ADD", address(s.host(s.be, instance), heartbeatPort))
}

// drainBackend decommissions. DROP moves no data, so it is only for one that has none.
func (s *session) drainBackend(ctx context.Context, instance string) error {
	backends, err := s.backends(ctx)
	be, ok := find(backends, instance)
	switch {
	case !ok || be.Draining && be.Shards > 0:
		return err
	case s.sharedData, be.Draining: // StarRocks would drop a drained one too, unless drop_backend_after_decommission is off
		return s.alterBackend(ctx, "DROP", be.address)
	}
	remaining := len(slices.DeleteFunc(backends, func(b backend) bool { return b.Draining })) - 1
	if err := s.fitStatistics(ctx, remaining); err != nil {
		return err
	}
	return s.alterBackend(ctx, "DECOMMISSION", be.address)
}

// checkStopBackend asks about each tablet, because a backend is alive and ready
// well before it has caught up on the writes that it missed.
func (s *session) checkStopBackend(ctx context.Context, instance string) error {
	backends, err := s.backends(ctx)
	be, ok := find(backends, instance)
	if !ok || s.sharedData {
		return err
	}
	// The leader believes in the replicas of an emptied disk for two reports, so the backends are asked too.
	stored, err := s.Query(ctx, "SELECT BE_ID, TABLET_ID FROM information_schema.be_tablets", "BE_ID", "TABLET_ID")
	if err != nil {
		return err
	}
	backends = slices.DeleteFunc(backends, func(other backend) bool { return other.id == be.id || !voters.Working(s.site, other.Member) })
	elsewhere := map[replica]bool{}
	for _, row := range stored {
		if id := row.Text("BE_ID"); slices.ContainsFunc(backends, func(other backend) bool { return other.id == id }) {
			elsewhere[replica{id, row.Text("TABLET_ID")}] = true
		}
	}
	tables, err := s.tables(ctx)
	for _, t := range tables {
		// With fewer copies, writes stop whichever backend restarts.
		if t.copies >= 3 {
			if err := s.checkTablets(ctx, t, be.id, elsewhere); err != nil {
				return err
			}
		}
	}
	return err
}

type replica struct{ backend, tablet string }

func (s *session) checkTablets(ctx context.Context, t table, stopping string, elsewhere map[replica]bool) error {
	rows, err := s.replicas(ctx, t, "OK")
	if err != nil {
		return err
	}
	good := map[string]int{}
	for _, row := range rows {
		if elsewhere[replica{row.Text("BackendId"), row.Text("TabletId")}] {
			good[row.Text("TabletId")]++
		}
	}
	for _, row := range rows {
		if id := row.Text("TabletId"); row.Text("BackendId") == stopping && good[id] < voters.Majority(t.copies) {
			return fmt.Errorf("tablet %s of %v has %d good replicas elsewhere, and writes take %d", id, t, good[id], voters.Majority(t.copies))
		}
	}
	return nil
}
