package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/internal/sqlclient"
)

// A group is every instance of a cluster. MySQL keeps no list of members, so each is asked.
type group struct {
	site    *engines.Site
	servers []*server
	primary *server // nil if there is none
}

func survey(ctx context.Context, access engines.Access, site *engines.Site) *group {
	g := &group{site: site}
	for _, in := range site.Instances {
		s := &server{Instance: in, exec: access.Exec, namespace: site.Cluster.Namespace, host: engines.Host(site.Cluster, in.Component, in.Name)}
		if g.servers = append(g.servers, s); !in.Up {
			continue
		}
		if s.conn, s.silence = sqlclient.Open(ctx, access.Connector, s.address(), site.Password); s.silence != nil {
			continue
		}
		if s.silence = s.refresh(ctx); s.silence != nil {
			s.conn.Close()
			s.conn = nil
		}
	}
	// Under steady writes, a replica that was asked before the primary would never seem to have caught up.
	if g.primary = g.findPrimary(); g.primary != nil && g.any(func(s *server) bool { return s.Leaving }) {
		for _, s := range g.servers[:slices.Index(g.servers, g.primary)] {
			if s.marked {
				_ = s.refresh(ctx) // what it said before is on the safe side
			}
		}
	}
	return g
}

func (g *group) close() {
	for _, s := range g.servers {
		if s.conn != nil {
			s.conn.Close()
		}
	}
}

func (g *group) any(is func(*server) bool) bool { return slices.ContainsFunc(g.servers, is) }

func (g *group) server(instance string) *server {
	if i := slices.IndexFunc(g.servers, func(s *server) bool { return s.Name == instance }); i >= 0 {
		return g.servers[i]
	}
	return &server{Instance: engines.Instance{Name: instance}}
}

// hasCompany reports whether another instance is, or may become, a full member.
func (g *group) hasCompany(primary *server) bool {
	return g.any(func(s *server) bool { return s != primary && s.HasDisk && !s.Leaving })
}

// astray reports whether a server is a rival primary, or a full member that does not replicate from the primary.
// One that is leaving counts for as long as it may be the only one to acknowledge a write.
func (g *group) astray(s *server) bool {
	return s != g.primary && (s.writable || s.marked && !s.follows(g.primary) && (!s.Leaving || !g.redundant()) && (s.receiving || !g.keeps(s)))
}

// keeps reports whether a server that has diverged must stay a member for now. It may have
// the only second copy of an acknowledged write, which another member has yet to get.
func (g *group) keeps(s *server) bool {
	shared := s.received.common(g.primary.executed)
	other := func(o *server) bool { return o != s && g.stays(o) }
	return s.marked && s.diverged(g.primary) && g.any(other) && !g.any(func(o *server) bool { return other(o) && o.marked && o.received.covers(shared) })
}

// stays reports whether a server is, or may be, a full member beside the primary that is not leaving.
func (g *group) stays(s *server) bool {
	return s != g.primary && !s.Leaving && (s.marked || s.conn == nil && s.HasDisk)
}

func (g *group) waitsInVain() bool { return g.primary.waits && !g.hasCompany(g.primary) }

// mend brings the other servers in line with the primary.
func (g *group) mend(ctx context.Context) (err error) {
	for _, s := range g.servers {
		if !g.astray(s) {
			continue
		}
		failed := s.follow(ctx, g.primary, g.site.Password)
		if failed == nil && s.diverged(g.primary) && !g.keeps(s) {
			failed = s.detach(ctx) // it joins again, by a clone
		}
		if err == nil {
			err = failed
		}
	}
	if g.waitsInVain() {
		return errors.Join(err, g.primary.run(ctx, persist(waitsVariable, false)))
	}
	return err
}

// admit takes the next step towards marking a server.
func (g *group) admit(ctx context.Context, s *server) error {
	primary := g.primary
	if !s.follows(primary) {
		if needed, err := g.cloneIfNeeded(ctx, s); needed || err != nil {
			return err
		}
		if err := s.follow(ctx, primary, g.site.Password); err != nil {
			return err
		}
	}
	if err := s.awaitSource(ctx); err != nil {
		return err
	}
	if !s.connected {
		return fmt.Errorf("it cannot reach %s: %s", primary.Name, s.failure)
	}
	if err := s.await(ctx, primary.executedText); err != nil || s.Newcomer {
		return err
	}
	// A replica begins to acknowledge when it next connects.
	if primary.waits {
		return s.run(ctx, "STOP REPLICA IO_THREAD", persist(markVariable, true), "START REPLICA")
	}
	// The first does so before the primary waits for it, and is marked once it has the last write that did not wait.
	if err := s.run(ctx, "STOP REPLICA IO_THREAD", "SET GLOBAL "+markVariable+" = ON", "START REPLICA"); err != nil {
		return err
	}
	if err := primary.run(ctx, persist(waitsVariable, true)); err != nil {
		return err
	}
	// Its relay log will do. Until it is marked, the writes that it acknowledges could not be trusted to it.
	if err := s.await(ctx, primary.executedText); err != nil && (s.run(ctx) != nil || !s.received.covers(primary.executed)) {
		return err
	}
	return s.run(ctx, persist(markVariable, true))
}

// redundant reports whether no acknowledged write depends on the replicas that are leaving.
func (g *group) redundant() bool {
	return !g.any(g.stays) || g.any(func(s *server) bool { return g.stays(s) && s.marked && s.received.covers(g.primary.executed) })
}

// member returns what a server is to the primary, and false if it is nothing.
func (g *group) member(s *server) (engines.Member, bool) {
	m := engines.Member{Instance: s.Name, Leader: s == g.primary}
	switch {
	case m.Leader:
		m.Alive = true
		return m, true
	case s.conn == nil:
		if m.Problem = "it is down"; s.silence != nil {
			m.Problem = "it does not answer: " + s.silence.Error()
		}
		return m, s.HasDisk && (!s.Leaving || !g.redundant())
	case !s.follows(g.primary):
		m.Problem = "it does not replicate from " + g.primary.Name
	case !s.connected:
		m.Problem = "it cannot reach " + g.primary.Name
	default:
		m.Alive = true
	}
	m.Joining = !s.marked
	return m, !s.Leaving || s.marked || s.writable || s.source != ""
}

// role gives none to a writable server that may have been replaced.
func (g *group) role(s *server) string {
	disputes := func(other *server) bool {
		// A forerunner that has restarted is no sign of that, and s may be committing through a replica that is silent.
		forerunner := other.source == "" && !other.writable && other.promoted < s.promoted
		return other != s && other.marked && other.source != s.host && !forerunner
	}
	switch {
	case !s.writable:
		return "secondary"
	case s == g.primary, g.primary == nil && !g.any(disputes):
		return "primary"
	}
	return ""
}
