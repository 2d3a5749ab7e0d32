package mysql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/mysql"
	"github.com/driftsim/driftsim/model"
)

const password = "secret"

// machines are three servers, real or simulated.
type machines interface {
	start(server int)
	kill(server int)
	terminate(server int)
	wipe(server int)
	// revive starts a server again if it has exited by itself, as a kubelet would.
	revive(server int)
	// insert returns once the write is refused or in the binary log. Its client waits on.
	insert(db *sql.DB, statement string) error
	// acknowledged counts the writes whose clients were told that they succeeded.
	acknowledged() int
}

// A player takes steps on machines. It keeps the little that the operator would.
type player struct {
	machines
	ctx    context.Context
	access engines.Access
	site   engines.Site

	writes         int
	down, writable [size]bool
	disks          [size]int         // counts each server's wipes
	origins        map[string]string // has a stable name for each server_uuid
}

func newCluster(namespace string) *model.Cluster {
	return &model.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"}, Spec: model.ClusterSpec{Components: []model.ComponentSpec{{Name: "mysql"}}}}
}

func instance(server int) string { return fmt.Sprint("db-mysql-", server) }

func host(namespace string, server int) string {
	return engines.Host(newCluster(namespace), "mysql", instance(server))
}

// container is the one that the operator gives a server.
func container(server int) corev1.Container {
	return mysql.Definition{}.Container(newCluster(""), engines.Launch{Instance: instance(server), Version: "8.4.2"})
}

func newPlayer(ctx context.Context, m machines, access engines.Access, namespace string) *player {
	p := &player{machines: m, ctx: ctx, access: access, site: engines.Site{Cluster: newCluster(namespace), Password: password}, origins: map[string]string{}}
	for server := range size {
		p.site.Instances = append(p.site.Instances, engines.Instance{Name: instance(server), Component: "mysql", Up: true, HasDisk: true, Newcomer: true})
	}
	return p
}

func (p *player) admin() engines.Admin {
	return mysql.Definition{}.Admin(p.access)
}

func (p *player) open(server int) *sql.DB {
	connector, err := p.access.Connector("root:" + password + "@tcp(" + host(p.site.Cluster.Namespace, server) + ":3306)/")
	if err != nil {
		panic(err) // the text is fixed
	}
	return sql.OpenDB(connector)
}

var statements = map[string]string{
	"stop-replica": "STOP REPLICA", "stop-receiver": "STOP REPLICA IO_THREAD", "stop-applier": "STOP REPLICA SQL_THREAD", "start-replica": "START REPLICA",
	"shutdown": "SHUTDOWN",
}

func (p *player) take(s step) error {
	in := &p.site.Instances[s.server]
	switch s.verb {
	case "kill":
		p.kill(s.server)
		in.Up, p.down[s.server] = false, true
	case "terminate":
		p.terminate(s.server)
		in.Up, p.down[s.server] = false, true
	case "wipe":
		p.wipe(s.server)
		p.disks[s.server]++
		p.down[s.server] = true
		in.Up, in.Newcomer, in.Leaving = false, in.Newcomer || in.Leaving, false
	case "start":
		p.start(s.server)
		in.Up, p.down[s.server] = true, false
	case "hide", "show": // from the driver alone, so that it deposes a primary that still runs
		in.Up = s.verb == "show"
	case "write":
		return p.each("insert", func(server int) bool { return p.writable[server] })
	case "insert": // as root, whom only super_read_only stops
		p.writes++
		return p.insert(p.open(s.server), fmt.Sprintf("INSERT INTO demo.replicated VALUES (%d)", p.writes))
	case "stop-receivers":
		return p.each("stop-receiver", func(int) bool { return true })
	case "repair": // promotes and repoints
		return p.admin().Repair(p.ctx, &p.site)
	case "join": // clones, repoints or marks
		return p.admin().Join(p.ctx, &p.site, in.Name)
	case "switchover":
		return p.admin().Switchover(p.ctx, &p.site, in.Name)
	case "leave":
		in.Leaving = !p.writable[s.server]
		return p.admin().Leave(p.ctx, &p.site, in.Name)
	case "clone": // from server 0, with no driver
		donor := host(p.site.Cluster.Namespace, 0)
		return p.exec(s.server, "SET GLOBAL clone_valid_donor_list = '"+donor+":3306'", "CLONE INSTANCE FROM 'root'@'"+donor+"':3306 IDENTIFIED BY '"+password+"'")
	default:
		return p.exec(s.server, statements[s.verb])
	}
	return nil
}

func (p *player) exec(server int, statements ...string) error {
	db := p.open(server)
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(p.ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) each(verb string, is func(server int) bool) (err error) {
	for server, down := range p.down {
		if !down && is(server) {
			err = errors.Join(err, p.take(step{verb, server}))
		}
	}
	return err
}

// The servers' own words have addresses and counts of attempts in them. Their numbers stay.
var serverText = regexp.MustCompile(`(Error \d+) \(\w+\).*|(cannot reach [\w-]+): .*`)

func brief(err error) string {
	if err == nil {
		return "ok"
	}
	return fmt.Sprintf("%q", serverText.ReplaceAllString(err.Error(), "$1$2"))
}

// A frame is the outcome of a step, and then everything that can be seen, a line for each part.
type frame []string

// play calls rest after each step. That waits, with the help of look, and returns what it saw last.
func (p *player) play(steps []step, rest func(i int, look func() frame) (seen frame, goOn bool)) (frames []frame) {
	for i, s := range steps {
		outcome := fmt.Sprintf("%v: %s", s, brief(p.take(s)))
		var view engines.View
		seen, goOn := rest(i, func() (lines frame) {
			view, lines = p.look()
			return slices.Insert(lines, 0, outcome)
		})
		if frames = append(frames, seen); !goOn {
			break
		}
		p.remember(view)
	}
	return frames
}

// remember does what the operator does with a view, in the Cluster's status.
func (p *player) remember(view engines.View) {
	if view.ClusterID != "" {
		p.site.Cluster.Status.ClusterID = view.ClusterID
	}
	for i, in := range p.site.Instances {
		if slices.ContainsFunc(view.Members, func(m engines.Member) bool { return m.Instance == in.Name && m.Alive }) {
			p.site.Instances[i].Newcomer = false
		}
	}
}
