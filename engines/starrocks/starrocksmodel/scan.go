package starrocksmodel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/engines/simulate"
)

// scan counts a table's rows.
func (c *cluster) scan(t *table) (rows int, err error) {
	if err = c.checkCompute(); !c.sharedData {
		err = c.checkReplicas(t)
	}
	for _, tablet := range t.tablets {
		rows += tablet.rows
	}
	return rows, err
}

// checkCompute follows DefaultWorkerProvider. With shared data, any compute node can serve any tablet.
func (c *cluster) checkCompute() error {
	if c.sharedData && !slices.ContainsFunc(c.backends, func(b *backendEntry) bool { return b.Alive && c.serving(b) != nil }) {
		return refuse("Compute node not found. Check if any compute node is down.compute node: %s", c.describeBackends())
	}
	return nil
}

// checkReplicas goes in upstream's stages, each of which looks at every tablet before the next.
func (c *cluster) checkReplicas(t *table) error {
	lacking := func(good func(*tablet, *replica) bool) *tablet {
		return simulate.First(t.tablets, func(t *tablet) bool {
			return t.version > emptyVersion && !slices.ContainsFunc(t.replicas, func(r *replica) bool { return good(t, r) })
		})
	}
	if lacking((*tablet).queryable) != nil { // OlapScanNode
		return refuse("Build Exec OlapScanNode fail, scan info is invalid")
	}
	if lacking(func(t *tablet, r *replica) bool { return t.queryable(r) && r.backend.Alive }) != nil { // NormalBackendSelector
		return refuse("Backend node not found. Check if any backend node is down.backend: %s", c.describeBackends())
	}
	// The leader has yet to learn that a backend died or was wiped. These words are ours.
	if tablet := lacking(c.holds); tablet != nil {
		return refuse("no backend could read tablet %d", tablet.id)
	}
	return nil
}

func (c *cluster) describeBackends() string {
	var text strings.Builder
	for _, b := range c.backends {
		fmt.Fprintf(&text, "[%s alive: %t inBlacklist: false] ", b.host, b.Alive)
	}
	return text.String()
}
