package apecloudmysqlmodel

import (
	"maps"
	"slices"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// Show asks each server for its role, and each that leads for its peers.
func (s *simulation) Show(namespace, name string) (answers []model.Answer) {
	d := s.find(namespace, name)
	roles := model.Answer{Statement: "SELECT ROLE, SERVER_READY_FOR_RW FROM information_schema.wesql_cluster_local", Columns: []string{"ROLE", "SERVER_READY_FOR_RW"}}
	for _, address := range slices.Sorted(maps.Keys(d.servers)) {
		srv := d.servers[address]
		roles.Rows = append(roles.Rows, srv.local().Pick(roles.Columns, func([]string) string { return srv.pod })...)
		peers := model.Answer{Statement: "SELECT IP_PORT, ROLE, CONNECTED FROM information_schema.wesql_cluster_health", Server: srv.pod, Columns: []string{"IP_PORT", "ROLE", "CONNECTED"}}
		if peers.Rows = srv.health().Pick(peers.Columns, func(row []string) string { return podAt(row[1]) }); peers.Rows != nil {
			answers = append(answers, peers)
		}
	}
	if roles.Rows == nil {
		return nil
	}
	return append(answers, roles)
}

var _ engines.Console = (*simulation)(nil)
