package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// findPrimary returns the server that takes writes and is known to be the last that was promoted, or nil.
func (g *group) findPrimary() *server {
	for _, s := range g.servers {
		// A failover stops every replica in view, and misses one server at most.
		if s.writable && (s.alone() || g.any(func(r *server) bool { return r.marked && r.receiving && r.source == s.host })) {
			return s
		}
	}
	if winner, _ := g.elect(nil); winner != nil && winner.writable && !g.any(func(s *server) bool { return s.marked && s.receiving }) {
		return winner
	}
	return nil
}

// elect returns a server that has every acknowledged write, or why none is known to.
func (g *group) elect(preferred *server) (*server, error) {
	var marked []*server
	var silent, empty []string
	for _, s := range g.servers {
		switch {
		case s.alone():
			return s, nil
		case s.marked:
			marked = append(marked, s)
		case s.Newcomer && !s.Leaving: // it has never been marked
		case g.joins(s):
		case s.conn == nil && s.HasDisk:
			silent = append(silent, s.Name)
		case !s.Leaving: // it may have been marked, and lost its disk
			empty = append(empty, s.Name)
		}
	}
	// A primary whose replicas are all leaving may have gone on alone.
	witnessed := slices.ContainsFunc(marked, func(s *server) bool { return !s.Leaving })
	switch {
	case len(silent) > 0 && (len(silent)+len(empty) > 1 || !witnessed):
		return nil, fmt.Errorf("the last writes cannot be found without %s", strings.Join(silent, " or "))
	case len(marked) == 0:
		return g.founder()
	}
	candidates := slices.DeleteFunc(slices.Clone(marked), func(s *server) bool { return !hasAllShared(s, marked) })
	if len(candidates) == 0 {
		return nil, errors.New("the members have diverged")
	}
	if len(silent) == 0 {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(s *server) bool { return superseded(s, candidates) })
	}
	// With every member in view, what only one has was never acknowledged, and is no reason to depose a primary.
	if i := slices.IndexFunc(candidates, func(s *server) bool { return s.writable }); i >= 0 && len(silent)+len(empty) == 0 {
		return candidates[i], nil
	}
	return best(candidates, preferred, silent)
}

// joins reports whether a server with no mark replicates from a full member in view. That one was the
// primary when the server was pointed at it, and so has whatever the server acknowledged on an earlier disk.
func (g *group) joins(s *server) bool {
	return g.any(func(source *server) bool { return source.marked && source.host == s.source })
}

// superseded reports whether a former primary has diverged from one that was promoted after it.
// Only the later one's own writes can have been acknowledged, by a replica that has lost its disk since.
func superseded(s *server, others []*server) bool {
	return slices.ContainsFunc(others, func(other *server) bool {
		return other.promoted > s.promoted && !s.received.covers(other.received) && !other.received.covers(s.received)
	})
}

// best returns the candidate with the most, which must be all that any has if a member is silent.
func best(candidates []*server, preferred *server, silent []string) (*server, error) {
	rank := func(s *server) int {
		return slices.Index([]bool{s == preferred, s.writable, !s.Leaving && s.executed.covers(s.received), !s.Leaving, true}, true)
	}
	winner := slices.MinFunc(candidates, func(a, b *server) int { return cmp.Or(b.received.size()-a.received.size(), rank(a)-rank(b)) })
	if len(silent) > 0 && slices.ContainsFunc(candidates, func(s *server) bool { return !winner.received.covers(s.received) }) {
		return nil, fmt.Errorf("two former primaries have diverged, and only %s can tell which was the last", silent[0])
	}
	return winner, nil
}

// hasAllShared reports whether a candidate has each transaction that is known to
// have been on two servers. One that only a former primary has was never acknowledged.
func hasAllShared(candidate *server, marked []*server) bool {
	for i, s := range marked {
		if s.source != "" && !candidate.received.covers(s.received) {
			return false
		}
		for _, other := range marked[:i] {
			if !candidate.received.covers(s.received.common(other.received)) {
				return false
			}
		}
	}
	return true
}

func (g *group) founder() (*server, error) {
	if g.site.Cluster.Status.ClusterID != "" {
		return nil, errors.New("no disk of a full member is left")
	}
	silent := g.any(func(s *server) bool { return s.conn == nil && s.HasDisk })
	if i := slices.IndexFunc(g.servers, func(s *server) bool { return s.conn != nil }); i >= 0 && !silent {
		return g.servers[i], nil
	}
	return nil, errors.New("not every server is ready")
}

// failOver fences the old primary by taking its replicas away, and promotes a new one.
func (g *group) failOver(ctx context.Context, preferred *server) error {
	if _, err := g.elect(preferred); err != nil {
		return err
	}
	for _, s := range g.servers {
		if s.receiving {
			if err := s.run(ctx, "STOP REPLICA IO_THREAD"); err != nil {
				return err
			}
		}
	}
	// Only now is what each has received final.
	winner, err := g.elect(preferred)
	if err != nil {
		return err
	}
	if err := winner.await(ctx, winner.retrievedText); err != nil {
		return err
	}
	statements := []string{bootReadOnly, persist(markVariable, true)}
	if winner.source != "" {
		statements = []string{persist(waitsVariable, g.hasCompany(winner)), "STOP REPLICA", "RESET REPLICA ALL"}
	}
	if winner.marked {
		statements = append(statements, notePromotion())
	}
	if err := winner.run(ctx, append(statements, "SET GLOBAL read_only = OFF")...); err != nil {
		return err
	}
	g.primary = winner
	return g.mend(ctx)
}

// switchOver is a failover from a primary that has stopped taking writes, once the heir has them all.
func (g *group) switchOver(ctx context.Context, heir *server) error {
	if !heir.marked || !heir.follows(g.primary) || !heir.connected {
		return fmt.Errorf("%s is not a working replica", heir.Name)
	}
	if _, err := g.elect(heir); err != nil {
		return err
	}
	// The first wait keeps a lagging heir from costing any writes.
	if err := heir.await(ctx, g.primary.executedText); err != nil {
		return err
	}
	if err := g.primary.run(ctx, stopWrites); err != nil {
		return err
	}
	if err := heir.await(ctx, g.primary.executedText); err != nil {
		return err
	}
	return g.failOver(ctx, heir)
}
