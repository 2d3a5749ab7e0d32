package starrocksmodel

import (
	"strings"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// Show asks the leader, and keeps the columns that tell how a node is.
func (s *simulation) Show(namespace, name string) (answers []model.Answer) {
	c := s.find(namespace, name).original()
	if c == nil || c.quorum.Leader() == nil {
		return nil
	}
	leader := c.quorum.Leader()
	for _, q := range []struct {
		statement, columns string
		run                answer
		compute            string
	}{
		{"SHOW FRONTENDS", "IP Role Join Alive", showFrontends, ""},
		{"SHOW BACKENDS", "IP Alive SystemDecommissioned TabletNum", showBackends, ""},
		{"SHOW COMPUTE NODES", "IP Alive", showBackends, "COMPUTE"},
	} {
		all, _ := q.run(leader, c, []string{q.compute}) // which cannot fail
		a := model.Answer{Statement: q.statement, Server: leader.pod, Columns: strings.Fields(q.columns)}
		if a.Rows = all.Pick(a.Columns, func(row []string) string { return c.podAt(row[1]) }); a.Rows != nil {
			answers = append(answers, a)
		}
	}
	return answers
}

var _ engines.Console = (*simulation)(nil)
