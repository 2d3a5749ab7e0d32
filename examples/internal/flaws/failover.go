package flaws

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/driftsim/driftsim/engines"
)

// failovers each leave out one of the precautions that a failover of semi-synchronous MySQL needs.
var failovers = []Flaw{
	{
		Name:     "open-receivers",
		Story:    "A failover reads the replicas' positions without stopping their receivers, so they go on acknowledging the old primary's writes.",
		Manifest: "mysql-semisync.yaml",
		Breaks:   "durability",
		spoil:    []spoiler{engineFlaw{repairSQL: keepReceiving}.spoil},
	},
	{
		Name:     "unapplied-relay-log",
		Report:   "https://github.com/openark/orchestrator/issues/88",
		Story:    "A failover does not wait for the replica to apply its relay log, and promoting it throws that away.",
		Manifest: "mysql-semisync.yaml",
		Breaks:   "durability",
		spoil:    []spoiler{engineFlaw{repairSQL: waitForNothing}.spoil},
	},
	{
		Name:     "ignored-replica",
		Story:    "A failover elects among the replicas that answer, though a silent one may be alone in having the last writes.",
		Manifest: "mysql-semisync.yaml",
		Breaks:   "durability",
		spoil:    []spoiler{engineFlaw{admin: func(a engines.Admin) engines.Admin { return heedless{a} }}.spoil},
	},
}

// An unfenced connection never stops a receiver, and takes the first position that it reads for the final one.
type unfenced struct {
	connection
	position map[string]driver.Value // by column
}

func keepReceiving(c connection) connection { return unfenced{c, map[string]driver.Value{}} }

func (c unfenced) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	if statement == "STOP REPLICA IO_THREAD" {
		return driver.ResultNoRows, nil
	}
	return c.connection.ExecContext(ctx, statement, args)
}

func (c unfenced) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.connection.QueryContext(ctx, statement, args)
	return firstPosition{rows, c.position}, err
}

type firstPosition struct {
	driver.Rows
	position map[string]driver.Value
}

func (r firstPosition) Next(row []driver.Value) error {
	if err := r.Rows.Next(row); err != nil {
		return err
	}
	for i, column := range r.Columns() {
		if !strings.HasSuffix(column, "_Gtid_Set") {
			continue
		}
		if r.position[column] == nil {
			r.position[column] = fmt.Sprintf("%s", row[i])
		}
		row[i] = r.position[column]
	}
	return nil
}

// An impatient connection waits for no transaction to be applied.
type impatient struct{ connection }

func waitForNothing(c connection) connection { return impatient{c} }

func (c impatient) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	if strings.HasPrefix(statement, "SELECT WAIT_FOR_EXECUTED_GTID_SET") {
		statement = "SELECT WAIT_FOR_EXECUTED_GTID_SET('', 1)"
	}
	return c.connection.QueryContext(ctx, statement, args)
}

// A heedless admin, when there is no primary, takes each silent instance for one that never held a write.
type heedless struct{ engines.Admin }

func (a heedless) Observe(ctx context.Context, s *engines.Site) (engines.View, error) {
	view, err := a.Admin.Observe(ctx, s)
	if err != nil {
		return a.Admin.Observe(ctx, discountSilent(s, view))
	}
	return view, nil
}

func (a heedless) Repair(ctx context.Context, s *engines.Site) error {
	view, err := a.Admin.Observe(ctx, s)
	if err != nil {
		s = discountSilent(s, view)
	}
	return a.Admin.Repair(ctx, s)
}

func discountSilent(s *engines.Site, view engines.View) *engines.Site {
	if s.Cluster.Status.ClusterID == "" {
		return s // it is being founded
	}
	seen := *s
	seen.Instances = slices.Clone(s.Instances)
	for i, in := range s.Instances {
		_, answered := view.Roles[in.Name]
		seen.Instances[i].Newcomer = in.Newcomer || !answered
	}
	return &seen
}
