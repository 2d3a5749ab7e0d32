package starrocksmodel

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/engines/simulate"
	"github.com/driftsim/driftsim/model"
)

// A workloadTable is the client's record of a table that it made.
type workloadTable struct {
	name    string
	buckets int
	written int // acknowledged rows
}

// Write adds a row to every tablet, through the frontend Service.
func (s *simulation) Write(namespace, name string) error {
	d := s.find(namespace, name)
	fe, err := d.reach()
	if err != nil {
		return err
	}
	c := d.original()
	if c.workload == nil {
		if err := c.createWorkload(fe); err != nil {
			return err
		}
	}
	for i := range c.workload {
		t := &c.workload[i]
		keys := make([]string, t.buckets)
		for bucket := range keys {
			keys[bucket] = "(" + strconv.Itoa(t.written+bucket) + ")"
		}
		if _, failed := fe.execute("INSERT INTO " + t.name + " VALUES " + strings.Join(keys, ",")); failed != nil {
			err = errors.Join(err, failed)
		} else {
			t.written += t.buckets
		}
	}
	return err
}

// reach uses the Service by which the nodes themselves find a frontend. Any frontend takes a write, and forwards it.
func (d *deployment) reach() (*frontend, error) {
	fe, err := asFrontend(d.Dial(d.namespace, d.service, queryPort))
	var unresolved *net.DNSError
	if errors.As(err, &unresolved) {
		err = fmt.Errorf("no Service %s leads to the frontends: %w", d.service, err)
	}
	return fe, err
}

func (c *cluster) createWorkload(fe *frontend) error {
	backends := max(1, len(fe.meta.cluster.availableBackends()))
	create := func(table string, copies int) string {
		return fmt.Sprintf(`CREATE TABLE IF NOT EXISTS %s (k BIGINT) DISTRIBUTED BY HASH(k) BUCKETS %d PROPERTIES ("replication_num" = "%d")`, table, 2*backends, copies)
	}
	for _, statement := range []string{"CREATE DATABASE IF NOT EXISTS demo", create("demo.single", 1), create("demo.replicated", min(3, backends))} {
		if _, err := fe.execute(statement); err != nil {
			return err
		}
	}
	c.workload = []workloadTable{{name: "demo.single", buckets: 2 * backends}, {name: "demo.replicated", buckets: 2 * backends}}
	return nil
}

// missingFrom counts the client's writes that another cluster, or this one, has no record of.
// Whether the backends still have the rows is for each tablet's group to say.
func (c *cluster) missingFrom(other *cluster) (writes int) {
	for _, w := range c.workload {
		rows := 0
		if t := other.table("demo", strings.TrimPrefix(w.name, "demo.")); t != nil {
			for _, tablet := range t.tablets {
				rows += tablet.rows
			}
		}
		writes = max(writes, (w.written-rows)/w.buckets)
	}
	return writes
}

// Read counts the rows of each table, through the frontend Service.
func (s *simulation) Read(namespace, name string) []model.Read {
	d := s.find(namespace, name)
	c := d.original()
	if c == nil {
		return nil
	}
	reads := make([]model.Read, len(c.workload))
	for i, t := range c.workload {
		rows, err := d.countRows(t.name)
		reads[i] = model.Read{Table: t.name, Rows: rows, Written: t.written, Error: simulate.ClientError(err, d.service, queryPort)}
	}
	return reads
}

func (d *deployment) countRows(table string) (int, error) {
	fe, err := d.reach()
	if err != nil {
		return 0, err
	}
	rows, err := fe.execute("SELECT count(*) FROM " + table)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(rows.Values[0][0])
}
