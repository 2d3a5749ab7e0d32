package mysql_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/examples/internal/mysqld"
)

// look returns what the driver observes, and what each server says when asked directly.
func (p *player) look() (engines.View, frame) {
	var lines frame
	for server, down := range p.down {
		state := "down"
		if !down {
			p.revive(server)
			state = p.describe(server)
		}
		lines = append(lines, fmt.Sprintf("server %d: %s", server, state))
	}
	view, err := p.admin().Observe(p.ctx, &p.site)
	lines = append(lines, fmt.Sprintf("driver: %s, id=%s repair=%t", brief(err), p.origins[view.ClusterID], view.NeedsRepair))
	for server, in := range p.site.Instances {
		line := fmt.Sprintf("driver on %d: role=%s", server, view.Roles[in.Name])
		if i := slices.IndexFunc(view.Members, func(m engines.Member) bool { return m.Instance == in.Name }); i >= 0 {
			m := view.Members[i]
			line += strings.TrimRight(fmt.Sprintf(" leader=%t alive=%t joining=%t %s", m.Leader, m.Alive, m.Joining, m.Problem), " ")
		}
		lines = append(lines, line)
	}
	return view, append(lines, fmt.Sprint("acknowledged: ", p.acknowledged()))
}

func (p *player) describe(server int) string {
	db := p.open(server)
	defer db.Close()
	var failed error
	ask := func(statement string) []map[string]string {
		rows, err := mysqld.Query(db, statement)
		failed = cmp.Or(failed, err)
		return rows
	}
	var words, ids []string
	for _, v := range ask("SELECT @@server_uuid, @@read_only, @@super_read_only, @@gtid_executed, @@rpl_semi_sync_source_enabled, @@rpl_semi_sync_replica_enabled") {
		p.origins[v["@@server_uuid"]], p.writable[server] = fmt.Sprintf("%d%c", server, 'a'+p.disks[server]), v["@@read_only"] == "0"
		for _, name := range []string{"read_only", "super_read_only", "rpl_semi_sync_source_enabled", "rpl_semi_sync_replica_enabled"} {
			if v["@@"+name] == "1" {
				words = append(words, strings.TrimPrefix(name, "rpl_semi_sync_"))
			}
		}
		words = append(words, fmt.Sprint("executed=", p.transactions(v["@@gtid_executed"])))
	}
	for _, v := range ask("SHOW GLOBAL STATUS LIKE 'Rpl_semi_sync_source_wait_sessions'") {
		if v["Value"] != "0" {
			words = append(words, "wait_sessions="+v["Value"])
		}
	}
	for _, v := range ask("SHOW REPLICA STATUS") {
		executed := p.transactions(v["Executed_Gtid_Set"])
		unapplied := slices.DeleteFunc(p.transactions(v["Retrieved_Gtid_Set"]), func(t string) bool { return slices.Contains(executed, t) })
		source, _, _ := strings.Cut(strings.TrimPrefix(v["Source_Host"], "db-mysql-"), ".")
		words = append(words, fmt.Sprintf("source=%s io=%s sql=%s unapplied=%v", source, v["Replica_IO_Running"], v["Replica_SQL_Running"], unapplied))
		// Which error a broken connection gives depends on when it is asked.
		if v["Last_IO_Errno"] == "13114" || v["Last_SQL_Errno"] != "0" {
			words = append(words, "errors="+v["Last_IO_Errno"]+","+v["Last_SQL_Errno"])
		}
	}
	for _, v := range ask("SELECT id FROM demo.replicated ORDER BY id") {
		ids = append(ids, v["id"])
	}
	if failed != nil {
		return failed.Error()
	}
	return fmt.Sprint(strings.Join(words, " "), " rows=", ids)
}

// transactions spells out a GTID set, with "1b:3" for the third that began on the second disk of server 1.
func (p *player) transactions(set string) (all []string) {
	for part := range strings.SplitSeq(set, ",") {
		intervals := strings.Split(strings.TrimSpace(part), ":")
		for _, interval := range intervals[1:] {
			from, to, _ := strings.Cut(interval, "-")
			first, _ := strconv.Atoi(from)
			last, _ := strconv.Atoi(cmp.Or(to, from))
			for n := first; n <= last; n++ {
				all = append(all, fmt.Sprint(cmp.Or(p.origins[intervals[0]], intervals[0]), ":", n))
			}
		}
	}
	slices.Sort(all)
	return all
}

// transcript prints each outcome, and below it the lines that have changed.
func transcript(frames []frame) string {
	var text strings.Builder
	var before frame
	for _, f := range frames {
		text.WriteString(f[0] + "\n")
		for _, line := range f[1:] {
			if !slices.Contains(before, line) {
				text.WriteString("\t" + line + "\n")
			}
		}
		before = f
	}
	return text.String()
}
