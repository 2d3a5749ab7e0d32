package starrocksmodel

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/simulate"
)

// A node is what a frontend's process and a backend's have in common.
type node struct {
	*deployment
	container  engines.Container
	pod        string
	kind       string // fe, be or cn
	parameters map[string]string
	address    string // set once the shell has started
	startedAt  time.Time
}

// begin runs the container's shell.
func (n *node) begin(script func()) {
	n.container.After(simulate.Between(n, 200*time.Millisecond, time.Second), func() {
		n.address = n.container.Pod().Status.PodIP
		if n.container.Getenv("HOST_TYPE") == "FQDN" || slices.Contains(n.container.Command(), "FQDN") {
			n.address = n.container.Hostname()
		}
		n.pods[n.address] = n.pod
		script()
	})
}

// poll is the entrypoints' loop: it asks the frontend Service for the leader
// every 2 s, with 15 s for a call that hangs, until try is satisfied. The leader is nil without one.
func (n *node) poll(try func(leader *cluster, waited time.Duration) (done bool)) {
	began := time.Now()
	var again func()
	again = func() {
		var c *cluster
		fe, err := asFrontend(n.container.Dial(n.service, queryPort))
		if err == nil {
			err = fe.authenticate("root", n.container.Getenv("MYSQL_PWD"))
		}
		if err == nil {
			c, err = fe.forward()
		}
		if pause := 2 * time.Second; !try(c, time.Since(began)) {
			if errors.Is(err, engines.ErrNoAnswer) {
				pause += 15 * time.Second
			}
			n.container.After(pause, again)
		}
	}
	again()
}

func asFrontend(process engines.Process, err error) (*frontend, error) {
	if fe, ok := process.(*frontend); ok || err != nil {
		return fe, err
	}
	return nil, errors.New("what answers there is not a frontend")
}

// Terminate exits as the JVM does on SIGTERM.
func (n *node) Terminate() {
	n.container.After(simulate.Between(n, time.Second, 4*time.Second), func() { n.container.Exit(143, "") })
}

// Exec knows the images' stop scripts, which drop, drain and transfer nothing.
func (n *node) Exec(command []string, done func(string, error)) {
	for word := range strings.FieldsSeq(strings.Join(command, " ")) {
		if slices.Contains([]string{"fe_prestop.sh", "be_prestop.sh", "cn_prestop.sh", "stop_fe.sh", "stop_be.sh", "stop_cn.sh"}, path.Base(word)) {
			n.Terminate() // the script waits for the process, and so ends with the container
			return
		}
	}
	done("", fmt.Errorf("the StarRocks model does not know the command %q", command))
}
