package mysqlmodel

import (
	"slices"
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// Show asks each server, since none knows of all the others.
func (s *simulation) Show(namespace, name string) (answers []model.Answer) {
	servers := slices.SortedFunc(slices.Values(s.find(namespace, name).servers), func(a, b *server) int { return strings.Compare(a.pod, b.pod) })
	for _, a := range []model.Answer{
		{Statement: "SELECT @@read_only, @@super_read_only", Columns: []string{"@@read_only", "@@super_read_only"}},
		{Statement: "SHOW REPLICA STATUS", Columns: []string{"Source_Host", "Replica_IO_Running", "Replica_SQL_Running", "Last_IO_Errno"}},
	} {
		run, _ := grammar.Parse(a.Statement)
		for _, srv := range servers {
			all, _ := run(srv) // which cannot fail
			a.Rows = append(a.Rows, all.Pick(a.Columns, func([]string) string { return srv.pod })...)
		}
		if a.Rows != nil {
			answers = append(answers, a)
		}
	}
	return answers
}

var _ engines.Console = (*simulation)(nil)
