// Package mysql runs and manages MySQL with semi-synchronous replication, in the
// dialect of 8.4. Package mysqlmodel, below this one, simulates it.
//
// MySQL elects nobody, so the admin driver does. It keeps its state in three
// variables that each server persists:
//
//   - rpl_semi_sync_replica_enabled marks a full member. A server gets the mark
//     once it has every acknowledged write, and loses it with its disk.
//   - rpl_semi_sync_source_enabled is on in a primary before any other server is
//     marked, and it then waits for an acknowledgement without limit.
//   - report_user has the time of a server's last promotion. It decides only
//     between two former primaries when no replica is left that could tell.
//
// So each acknowledged write is on two full members, unless the primary is
// alone. With all but one of them in view and fenced, a failover loses none.
package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

const (
	defaultVersion = "8.4.2"
	port           = 3306
	containerName  = "mysql"
)

// Definition is the [engines.Definition] of semi-synchronous MySQL, on the official image.
type Definition struct{}

// The names in KubeBlocks' add-on. The letters are those of another scheme, such as mgr or orc.
var componentDefinition = regexp.MustCompile(`^mysql(-[a-z]+)?-(\d+(?:\.\d+)*)`)

// The driver counts on every server logging every write, and keeping it through a crash.
var reserved = regexp.MustCompile(`(?i)^(loose.)?(rpl.semi.sync.*|(super.)?read.only|server.id|port|datadir|gtid.mode|enforce.gtid.consistency|` +
	`skip.(replica|slave).start|sync.relay.log|relay.log.recovery|plugin.load.*|(skip|disable).log.bin|persisted.globals.load|` +
	`binlog.(do|ignore).db|replicate.*|log.(replica|slave).updates|skip.networking|report.user|sync.binlog|innodb.flush.log.at.trx.commit)$`)

// Components implements [engines.Definition].
func (Definition) Components(c *model.Cluster) ([]engines.Component, error) {
	ours := func(spec model.ComponentSpec) bool { return componentDefinition.MatchString(spec.Definition) }
	switch {
	case c.Spec.Definition != "mysql" && !slices.ContainsFunc(c.Spec.Components, ours):
		return nil, engines.ErrOtherEngine
	case c.Spec.Topology != "" && c.Spec.Topology != "semisync":
		return nil, fmt.Errorf("spec.topology: %q is not supported, only semisync", c.Spec.Topology)
	case len(c.Spec.Components) != 1:
		return nil, errors.New("spec: MySQL is supported as one component, with no proxy")
	}
	spec := &c.Spec.Components[0]
	version := defaultVersion
	if match := componentDefinition.FindStringSubmatch(spec.Definition); match != nil {
		if version = match[2]; match[1] != "" {
			return nil, fmt.Errorf("component %s: %s is not supported: only semi-synchronous replication is, with no group replication or Orchestrator", spec.Name, spec.Definition)
		}
	}
	return []engines.Component{{
		Name: spec.Name, Voting: true, WriteRole: "primary", ReadRoles: []string{"secondary"}, DataPath: "/var/lib/mysql",
		Ports:      []corev1.ServicePort{{Name: "mysql", Port: port}},
		Version:    cmp.Or(spec.Version, version),
		ConfigFile: "/etc/mysql/conf.d/my.cnf", ConfigHeader: "[mysqld]\n",
		Reserved: reserved,
	}}, nil
}

// supervisor runs the image's entrypoint, and never lets mysqld shut down with a commit waiting, because it would
// then acknowledge it. On SIGTERM the server first turns read-only, which waits for those commits, if need be until the
// kubelet kills it. A preStop hook would not do: SIGTERM follows one that fails. SIGUSR1 kills the server at once.
const supervisor = `trap 'until MYSQL_PWD=$MYSQL_ROOT_PASSWORD mysql -h127.0.0.1 -uroot -e "` + stopWrites + `; SHUTDOWN"; do sleep 1; done' TERM
trap 'kill -KILL $!' USR1
docker-entrypoint.sh "$@" &
wait $! || wait $!`

// Container implements [engines.Definition]. Whatever it was before, a server
// starts read-only and replicates nothing, so a restart cannot undo a fence.
func (Definition) Container(c *model.Cluster, launch engines.Launch) corev1.Container {
	_, ordinal := c.ParseInstance(launch.Instance)
	return corev1.Container{
		Name:    containerName,
		Command: []string{"bash", "-c", supervisor, "bash"},
		Image:   "mysql:" + launch.Version,
		Args: []string{
			"mysqld", "--datadir=/var/lib/mysql/data", "--server-id=" + strconv.Itoa(ordinal+1),
			"--read-only=ON", "--skip-replica-start=ON", "--gtid-mode=ON", "--enforce-gtid-consistency=ON",
			"--plugin-load-add=semisync_source.so;semisync_replica.so;mysql_clone.so",
			// Loose, because the image initialises the disk with no plugins.
			"--loose-rpl-semi-sync-source-timeout=4294967295",
			// What a replica has acknowledged must outlast its crash.
			"--sync-relay-log=1", "--relay-log-recovery=OFF",
		},
		Env: []corev1.EnvVar{
			{Name: "MYSQL_ROOT_HOST", Value: "%"}, {Name: "MYSQL_ROOT_PASSWORD", ValueFrom: launch.Password},
			{Name: "MYSQL_INITDB_SKIP_TZINFO", Value: "1"}, // loading it would give each server transactions of its own
		},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt(port)}}, PeriodSeconds: 2,
		},
	}
}

// Admin implements [engines.Definition].
func (Definition) Admin(access engines.Access) engines.Admin { return admin{access} }
