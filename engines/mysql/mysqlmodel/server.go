// Package mysqlmodel simulates MySQL 8.4 with semi-synchronous replication, as
// far as an operator can observe it.
//
// It leaves out purged logs, conflicting rows, more than one acknowledgement,
// users other than root, and a replica that gives up reconnecting. Both ends
// notice a broken connection at once. A clone takes no time, or else does nothing.
package mysqlmodel

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

const port = 3306

// New is the [engines.Model] of MySQL. It serves any container that runs
// mysqld, or the official image with no command, but not ApeCloud's.
func New(w engines.World) engines.Simulation { return &simulation{world: w} }

// A server is the process of one container.
type server struct {
	*deployment
	container  engines.Container
	pod        string
	parameters map[string]string // from its file
	variables  map[string]string
	*data      // nil until it is up
	replica
	source
	draining bool // its supervisor has had SIGTERM
}

// data is what a server keeps on its disk.
type data struct {
	pod            string // the last that ran on it
	uuid, password string
	persisted      map[string]string
	binlog, relay  history
	upstream       channel
	cloneStatus    [][]string // one row, or none
}

// The defaults of the variables that matter here.
var defaults = map[string]string{
	"server_id": "1", "read_only": "0", "super_read_only": "0", "skip_replica_start": "0", "relay_log_recovery": "0", "clone_valid_donor_list": "", "report_user": "",
	"rpl_semi_sync_source_enabled": "0", "rpl_semi_sync_replica_enabled": "0", "rpl_semi_sync_source_timeout": "10000",
}

func (s *simulation) Launch(c engines.Container) engines.Process {
	options := simulate.Options(c.Command())
	_, consensus := options["cluster-info"]
	if consensus || !runsMySQL(c) {
		return nil
	}
	d := s.deploymentOf(c.Pod())
	srv := &server{deployment: d, container: c, pod: c.Pod().Name, parameters: simulate.Parameters(c, "/etc/mysql/conf.d/my.cnf"), variables: maps.Clone(defaults)}
	c.After(simulate.Between(d, 2*time.Second, 6*time.Second), func() {
		srv.deployment = s.find(d.namespace, d.name) // which another may have absorbed by now
		srv.start(options)
	})
	return srv
}

// runsMySQL follows the official image, whose entrypoint runs mysqld if it is given nothing, or a flag first.
func runsMySQL(c engines.Container) bool {
	command := c.Command()
	if slices.ContainsFunc(command, func(word string) bool { return path.Base(word) == "mysqld" }) {
		return true
	}
	repository, _, _ := strings.Cut(path.Base(c.Image()), ":")
	official := strings.TrimSuffix(repository, "@sha256") == "mysql"
	return official && (len(command) == 0 || strings.HasPrefix(command[0], "-"))
}

// start commits whatever is in the binary log, acknowledged or not, as crash recovery does.
func (s *server) start(options map[string]string) {
	disk := s.container.Disk(cmp.Or(options["datadir"], "/var/lib/mysql"))
	if s.data, _ = disk.State.(*data); s.data == nil {
		uuid := fmt.Sprintf("%08x-0000-11f0-8000-%012x", s.Rand().Uint32(), s.Rand().Uint64()>>16)
		s.data = &data{uuid: uuid, password: s.container.Getenv("MYSQL_ROOT_PASSWORD"), persisted: map[string]string{}}
		disk.State = s.data
	}
	if s.data.pod = s.pod; !slices.Contains(s.disks, disk) {
		s.disks = append(s.disks, disk)
	}
	for _, layer := range [...]map[string]string{s.parameters, options, s.persisted} {
		for _, name := range slices.Sorted(maps.Keys(layer)) {
			s.set(strings.TrimPrefix(strings.ReplaceAll(name, "-", "_"), "loose_"), layer[name])
		}
	}
	if s.on("relay_log_recovery") {
		s.relay = nil
	}
	if s.servers = append(s.servers, s); s.upstream.host != "" && !s.on("skip_replica_start") {
		s.startReceiver()
		s.applying = true
	}
	s.container.Changed()
	s.changed("started")
}

// set keeps the two read-only flags consistent, as the server does.
func (s *server) set(name, value string) {
	switch strings.ToUpper(value) {
	case "ON", "TRUE":
		value = "1"
	case "OFF", "FALSE":
		value = "0"
	}
	switch s.variables[name] = value; name + "=" + value {
	case "super_read_only=1":
		s.variables["read_only"] = "1"
	case "read_only=0":
		s.variables["super_read_only"] = "0"
	}
}

func (s *server) on(variable string) bool { return s.variables[variable] == "1" }

func (s *server) changed(what string) {
	s.Changed(s.pod, what)
	s.review()
}

func (s *server) Listens(at int) bool { return s.data != nil && at == port }

func (s *server) Exited() {
	if s.data != nil {
		s.servers = slices.DeleteFunc(s.servers, func(other *server) bool { return other == s })
		s.changed("exited")
	}
}
