package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"github.com/driftsim/driftsim/engines/internal/sqlclient"
)

// errNoSupervisor is how a clone succeeds in a container: the server exits, for the kubelet to restart.
const errNoSupervisor = 3707

// cloneIfNeeded reports whether it has to be cloned. Replication alone would not bring back the
// transactions that began under the server's own server_id, nor those whose logs are purged.
func (g *group) cloneIfNeeded(ctx context.Context, s *server) (bool, error) {
	primary := g.primary
	rows, err := s.conn.Query(ctx, "SELECT STATE, ERROR_MESSAGE FROM performance_schema.clone_status", "STATE", "ERROR_MESSAGE")
	if err != nil {
		return false, err
	}
	for _, row := range rows {
		switch row.Text("STATE") {
		case "In Progress":
			return true, cmp.Or(g.freeDonor(ctx), errors.New("it is being cloned"))
		case "Failed": // it may have dropped the tables
			return true, cmp.Or(g.clone(ctx, s), fmt.Errorf("it is cloned again, after %s", row.Text("ERROR_MESSAGE")))
		}
	}
	if s.diverged(primary) || s.source == "" && s.executed.size() == 0 && primary.executed.size() > 0 {
		return true, g.clone(ctx, s)
	}
	return false, nil
}

// freeDonor lets a clone through, which otherwise waits for any commit that the primary cannot get acknowledged.
// If no full member is left to do that, the primary goes on alone, as it did before it had one.
func (g *group) freeDonor(ctx context.Context) error {
	primary := g.primary
	mayAcknowledge := func(s *server) bool {
		return s != primary && !s.Leaving && (s.marked || s.conn == nil && s.HasDisk && !s.Newcomer)
	}
	switch {
	case !primary.waits || g.any(func(s *server) bool { return s.marked && s.connected && s.source == primary.host }):
		return nil
	case !g.any(mayAcknowledge):
		return primary.run(ctx, persist(waitsVariable, false))
	}
	if stuck, err := primary.stuck(ctx); !stuck {
		return err
	}
	return fmt.Errorf("%s cannot be cloned until another replica acknowledges the commit that waits there", primary.Name)
}

// clone begins to replace the server's data. If that outlasts the statement's time, it goes on with no client.
func (g *group) clone(ctx context.Context, s *server) error {
	donor, password := g.primary, g.site.Password
	if err := g.freeDonor(ctx); err != nil {
		return err
	}
	if s.source != "" {
		if err := s.detach(ctx); err != nil {
			return err
		}
	}
	// A clone drops the tables as root. For everyone else, read_only stays on.
	if err := s.run(ctx, "SET GLOBAL super_read_only = OFF", "SET GLOBAL clone_valid_donor_list = "+sqlclient.String(donor.address())); err != nil {
		return err
	}
	err := s.conn.Exec(ctx, fmt.Sprintf(`CLONE INSTANCE FROM 'root'@%s:%d IDENTIFIED BY %s`, sqlclient.String(donor.host), port, sqlclient.String(password)))
	if refusal := new(mysql.MySQLError); errors.As(err, &refusal) && refusal.Number == errNoSupervisor || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}
