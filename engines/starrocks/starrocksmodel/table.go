package starrocksmodel

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/engines/voters"
)

const (
	statisticsDatabase = "_statistics_"
	statisticsTable    = "column_statistics"
	statisticsDelay    = time.Minute
	// emptyVersion is that of a tablet that has never been written to.
	emptyVersion = 1
	maxBuckets   = 100_000
)

// A table has one partition and one integer key.
type table struct {
	database, name string
	id             int
	copies         int // replication_num
	tablets        []*tablet
}

func (t *table) String() string { return t.database + "." + t.name }

type tablet struct {
	table    *table
	id       int
	name     string
	version  int // the visible one
	rows     int
	replicas []*replica
	repair
}

// A replica is the leader's belief that a backend has a tablet.
type replica struct {
	id       int
	backend  *backendEntry
	version  int
	bad      bool
	unlisted int // reports in a row that lacked it
}

func (t *tablet) on(b *backendEntry) *replica {
	return simulate.First(t.replicas, func(r *replica) bool { return r.backend == b })
}

// queryable is the planner's test, which ignores whether the backend is alive.
func (t *tablet) queryable(r *replica) bool {
	return !r.bad && !r.backend.dropped && r.version == t.version
}

// holds reports whether a replica can really serve: its backend runs, with the current version on its disk.
func (c *cluster) holds(t *tablet, r *replica) bool {
	be := c.serving(r.backend)
	return be != nil && t.queryable(r) && be.storage().versions[t.id] == t.version
}

// place puts the current version of a tablet on a running backend.
func (c *cluster) place(t *tablet, b *backendEntry) {
	r := t.on(b)
	if r == nil {
		r = &replica{id: c.nextID(), backend: b}
		t.replicas, b.replicas = append(t.replicas, r), b.replicas+1
	}
	r.version, c.serving(b).storage().versions[t.id] = t.version, t.version
}

func (c *cluster) remove(t *tablet, r *replica) {
	t.replicas, r.backend.replicas = slices.DeleteFunc(t.replicas, func(other *replica) bool { return other == r }), r.backend.replicas-1
	if be := c.serving(r.backend); be != nil {
		delete(be.storage().versions, t.id)
	}
}

func (c *cluster) table(database, name string) *table {
	return simulate.First(c.tables, func(t *table) bool { return t.database == database && t.name == name })
}

// checkCopies follows PropertyAnalyzer.analyzeReplicationNum.
func (c *cluster) checkCopies(table string, copies int) error {
	available, suffix := c.availableBackends(), fmt.Sprintf(" table=%s, properties.replication_num=%d", table, copies)
	switch {
	case len(c.backends) == 0:
		return refuse("Cluster has no available capacity")
	case copies <= 0:
		return refuse("Replication num should larger than 0%s", suffix)
	case copies > len(available) && !c.sharedData:
		ids := make([]string, len(available))
		for i, b := range available {
			ids[i] = strconv.Itoa(b.id)
		}
		return refuse("Table replication num should be less than of equal to the number of available BE nodes. "+
			"You can change this default by setting the replication_num table properties. Current alive backend is [%s].%s", strings.Join(ids, ","), suffix)
	}
	return nil
}

// createTable deals the replicas out over the available backends in turn.
func (c *cluster) createTable(database, name string, buckets, copies int) error {
	if err := c.checkCopies(name, copies); err != nil {
		return err
	}
	available := c.availableBackends()
	if b := simulate.First(available, func(b *backendEntry) bool { return c.serving(b) == nil }); b != nil {
		return refuse("fail to create tablet: %d: [Connection refused]", b.id)
	}
	t := &table{database: database, name: name, id: c.nextID(), copies: copies}
	for bucket := range buckets {
		tablet := &tablet{table: t, id: c.nextID(), version: emptyVersion}
		tablet.name = fmt.Sprintf("tablet %d of %v", tablet.id, t)
		for i := 0; i < copies && !c.sharedData; i++ {
			c.place(tablet, available[(bucket*copies+i)%len(available)])
		}
		t.tablets = append(t.tablets, tablet)
	}
	c.tables = append(c.tables, t)
	c.commit(t.String(), "created")
	return nil
}

// createStatistics follows StatisticsMetaManager, with one of its tables
// standing for all. They block a decommission like any other.
func (c *cluster) createStatistics() {
	if c.createTable(statisticsDatabase, statisticsTable, 3, min(3, len(c.backends))) == nil {
		c.databases = append(c.databases, statisticsDatabase)
	}
}

// insert follows OlapTableSink with write_quorum MAJORITY. It is all or
// nothing, and a replica that misses it is behind until it is repaired.
func (c *cluster) insert(t *table, keys []int) error {
	rows := make([]int, len(t.tablets))
	for _, key := range keys {
		rows[key%len(rows)]++
	}
	if err := c.checkCompute(); err != nil {
		return err
	}
	for i, tablet := range t.tablets {
		if rows[i] > 0 && !c.sharedData && count(tablet.replicas, func(r *replica) bool { return r.backend.Alive && c.holds(tablet, r) }) < voters.Majority(t.copies) {
			return refuse("Tablet lost replicas. Check if any backend is down or not. tablet_id: %d, replicas: %s", tablet.id, tablet.describeReplicas())
		}
	}
	for i, tablet := range t.tablets {
		if rows[i] == 0 {
			continue
		}
		written := slices.DeleteFunc(slices.Clone(tablet.replicas), func(r *replica) bool { return !r.backend.Alive || !c.holds(tablet, r) })
		lags := func(r *replica) bool { return c.serving(r.backend).container.Lag() > 0 }
		if len(written)-count(written, lags) >= voters.Majority(t.copies) {
			written = slices.DeleteFunc(written, lags)
		}
		tablet.version, tablet.rows = tablet.version+1, tablet.rows+rows[i]
		for _, r := range written {
			c.place(tablet, r.backend)
		}
	}
	c.commit(t.String(), "written")
	return nil
}

func (t *tablet) describeReplicas() string {
	var s strings.Builder
	for _, r := range t.replicas {
		fmt.Fprintf(&s, "%d:%d:%s,", r.backend.id, r.version, t.status(r))
	}
	return s.String()
}

// status follows MetadataViewer.getTabletStatus, which gives a dead backend no grace.
func (t *tablet) status(r *replica) string {
	switch {
	case r.bad || !r.backend.available():
		return "DEAD"
	case r.version < t.version:
		return "VERSION_ERROR"
	}
	return "OK"
}

func count[T any](items []T, is func(T) bool) (n int) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}
