package starrocksmodel

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/engines/voters"
)

const (
	checkerPeriod = 20 * time.Second // tablet_sched_checker_interval_seconds
	repairDelay   = time.Minute      // tablet_sched_repair_delay_factor_second
	reportPeriod  = time.Minute      // report_tablet_interval_seconds
)

// repair is the tablet scheduler's state for one tablet.
type repair struct {
	cloning    bool
	shortSince time.Time // when it was first seen to need another replica
}

// lost follows LocalTablet.getHealthStatus: a replica on a dead backend counts
// as healthy for as long as that is tolerated.
func (r *replica) lost() bool {
	return r.bad || r.backend.dropped || !r.backend.Alive && !r.backend.tolerance.IsSet()
}

// stable counts the replicas that are current and staying.
func (t *tablet) stable() int {
	return count(t.replicas, func(r *replica) bool { return !r.lost() && r.version == t.version && !r.backend.decommissioned })
}

// checkTablets is one round of TabletChecker and TabletScheduler.
func (c *cluster) checkTablets() {
	s := &scheduler{cluster: c, load: map[*backendEntry]int{}, clones: map[time.Duration][]func(){}}
	for _, b := range c.availableBackends() {
		if c.serving(b) != nil {
			s.targets, s.load[b] = append(s.targets, b), b.replicas
		}
	}
	busy := false
	for _, t := range c.tables {
		for _, tablet := range t.tablets {
			busy = s.check(tablet) || busy
		}
	}
	if busy || s.balance() {
		c.checker.AtTick(c, checkerPeriod, c.asLeader(c.checkTablets))
	}
}

// A scheduler holds one round's choices.
type scheduler struct {
	*cluster
	targets []*backendEntry
	load    map[*backendEntry]int      // replicas, counting the clones begun
	clones  map[time.Duration][]func() // how each ends, by how long it takes
}

func (s *scheduler) lighter(a, b *backendEntry) int { return cmp.Compare(s.load[a], s.load[b]) }

// check takes the next step for a tablet, and reports whether more may follow.
func (s *scheduler) check(t *tablet) bool {
	copies := t.table.copies
	live := count(t.replicas, func(r *replica) bool { return !r.lost() })
	stable := t.stable()
	behind := simulate.First(t.replicas, func(r *replica) bool {
		return !r.lost() && r.version < t.version && r.backend.Alive && s.serving(r.backend) != nil
	})
	switch {
	case t.cloning:
		return true
	case stable >= copies:
		t.shortSince = time.Time{}
		if len(t.replicas) > copies { // REDUNDANT
			s.delete(t, slices.MaxFunc(t.replicas, func(a, b *replica) int {
				return cmp.Or(cmp.Compare(t.dispensability(a), t.dispensability(b)), s.lighter(a.backend, b.backend))
			}))
			return true
		}
		return false
	case !s.hasSource(t):
		return false
	case behind != nil: // VERSION_INCOMPLETE
		s.clone(t, behind.backend, nil)
		return true
	case live < copies: // REPLICA_MISSING
		return s.addReplica(t, repairDelay, live)
	case slices.ContainsFunc(t.replicas, func(r *replica) bool { return r.backend.decommissioned }): // REPLICA_RELOCATING
		return s.addReplica(t, 2*repairDelay, stable)
	}
	return false // it waits for a backend that is behind and down
}

// dispensability follows the order of TabletScheduler.handleRedundantReplica.
func (t *tablet) dispensability(r *replica) int {
	reasons := []bool{r.backend.dropped, r.bad, !r.backend.available(), r.version < t.version, true}
	return -slices.Index(reasons, true)
}

// addReplica waits out the delay, which is longer while a majority is good.
func (s *scheduler) addReplica(t *tablet, delay time.Duration, good int) bool {
	spare := slices.DeleteFunc(slices.Clone(s.targets), func(b *backendEntry) bool { return t.on(b) != nil })
	if len(spare) == 0 {
		lost := simulate.First(t.replicas, func(r *replica) bool { return r.lost() && r.backend.available() })
		if lost != nil { // FORCE_REDUNDANT
			s.delete(t, lost)
		}
		return lost != nil
	}
	if t.shortSince.IsZero() {
		t.shortSince = time.Now()
	}
	if good >= voters.Majority(t.table.copies) {
		delay += repairDelay
	}
	if time.Since(t.shortSince) >= delay {
		s.clone(t, slices.MinFunc(spare, s.lighter), nil)
	}
	return true
}

func (s *scheduler) delete(t *tablet, r *replica) {
	s.load[r.backend]--
	s.remove(t, r)
	s.commit(s.podAt(r.backend.host), "gave up "+t.name)
}

func (c *cluster) hasSource(t *tablet) bool {
	return slices.ContainsFunc(t.replicas, func(r *replica) bool { return r.backend.Alive && c.holds(t, r) })
}

// clone copies a tablet to a backend, and then deletes the replica that it replaces, if any.
func (s *scheduler) clone(t *tablet, to *backendEntry, replaces *replica) {
	t.cloning = true
	if t.on(to) == nil {
		s.load[to]++
	}
	target := s.serving(to)
	s.finishAfter(simulate.Between(s, 2*time.Second, 8*time.Second)+target.container.Lag(), func() {
		if t.cloning = false; !s.quorum.Working() || !s.hasSource(t) || s.serving(to) != target {
			return
		}
		if s.place(t, to); slices.Contains(t.replicas, replaces) {
			s.remove(t, replaces)
		}
		s.commit(s.podAt(to.host), "cloned "+t.name)
	})
}

// finishAfter makes one event of the clones that end in the same second. Each event is judged, and there may be thousands.
func (s *scheduler) finishAfter(d time.Duration, finish func()) {
	if d = d.Round(time.Second); s.clones[d] == nil {
		s.After(d, func() {
			for _, finish := range s.clones[d] {
				finish()
			}
		})
	}
	s.clones[d] = append(s.clones[d], finish)
}

// balance stands for DiskAndTabletLoadReBalancer. It evens out replica counts to within 10 %.
func (s *scheduler) balance() (moved bool) {
	if len(s.targets) < 2 {
		return false
	}
	for _, t := range s.tables {
		for _, tablet := range t.tablets {
			to := slices.MinFunc(s.targets, s.lighter)
			from := simulate.First(tablet.replicas, func(r *replica) bool { return s.load[r.backend] > s.load[to]+max(1, s.load[to]/10) })
			if from != nil && tablet.on(to) == nil && s.holds(tablet, from) {
				s.load[from.backend]--
				s.clone(tablet, to, from)
				moved = true
			}
		}
	}
	return moved
}

// report follows ReportHandler. Until it has run, the leader believes in the
// replicas of a backend that came back with an empty disk.
func (c *cluster) report(b *backendEntry) {
	versions := c.serving(b).storage().versions
	for _, t := range c.tables {
		for _, tablet := range t.tablets {
			version, listed := versions[tablet.id]
			switch r := tablet.on(b); {
			case r == nil && version == tablet.version && count(tablet.replicas, func(r *replica) bool { return !r.lost() }) < t.copies:
				c.place(tablet, b)
				c.commit(c.podAt(b.host), "brought back "+tablet.name)
			case r == nil:
				delete(versions, tablet.id)
			case listed || r.bad:
				r.unlisted = 0
			case len(tablet.replicas) == 1:
				r.bad = true
				c.commit(c.podAt(b.host), "lacks the only replica of "+tablet.name)
			case r.unlisted > 0:
				c.remove(tablet, r)
				c.commit(c.podAt(b.host), "lacks "+tablet.name)
			default:
				r.unlisted++
				b.nextReport.Set(c, reportPeriod, func() {
					b.contacted = nil // so that the next heartbeat takes a report
					c.quorum.Review()
				})
			}
		}
	}
}
