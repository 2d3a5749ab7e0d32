package mysqlmodel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/engines/simulate"
)

// The traps of a shell that supervises mysqld.
var (
	stopsWritesOnTerm = regexp.MustCompile(`trap '[^']*SET GLOBAL super_read_only = ON; SHUTDOWN[^']*' TERM`)
	killsOnUSR1       = regexp.MustCompile(`trap 'kill -KILL \$!' USR1`)
)

func (s *server) traps(trap *regexp.Regexp) bool {
	return slices.ContainsFunc(s.container.Command(), trap.MatchString)
}

func (s *server) Exec(command []string, done func(string, error)) {
	if !strings.HasSuffix(strings.Join(command, " "), "kill -USR1 1") || !s.traps(killsOnUSR1) {
		done("", fmt.Errorf("the MySQL model does not know the command %q", command))
		return
	}
	done("", nil)
	s.container.Exit(137, "")
}

func (s *server) Terminate() {
	if s.draining = s.traps(stopsWritesOnTerm); s.draining {
		s.review()
		return
	}
	s.shutDownSoon()
}

// drain runs the supervisor's statements, which need the server to be up and no commit to wait.
func (s *server) drain() {
	if s.draining && !s.stuck() {
		s.draining = false
		s.set("super_read_only", "ON")
		s.Changed(s.pod, "has super_read_only = ON")
		s.shutDownSoon()
	}
}

func (s *server) shutDownSoon() {
	s.container.After(simulate.Between(s, time.Second, 3*time.Second), s.shutDown)
}

// shutDown switches semi-synchronous replication off, as the plugin does, and so acknowledges the commits that wait.
func (s *server) shutDown() {
	if s.stuck() {
		s.fellBack = true
		s.release()
	}
	s.container.Exit(0, "")
}
