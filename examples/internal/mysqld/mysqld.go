// Package mysqld runs real MySQL servers for the live tests, as the official image would.
package mysqld

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/driftsim/driftsim/examples/internal/controlplane"
)

func programs() string { return os.Getenv("DRIFTSIM_PROGRAMS") }

// Need skips a test unless it is live, and fails it if a program is missing.
func Need(t *testing.T) {
	t.Helper()
	controlplane.Program(t, "mysqld")
	controlplane.Program(t, "mysql")
}

// options keep a server small. None of them bears on replication.
func options(disk string) []string {
	return []string{
		"--user=root", "--datadir=" + filepath.Join(disk, "data"), "--socket=" + filepath.Join(disk, "socket"), "--tmpdir=" + disk,
		"--log-error=" + filepath.Join(disk, "log.err"), "--mysqlx=OFF", "--skip-name-resolve",
		"--innodb-buffer-pool-size=16M", "--innodb-redo-log-capacity=8M", "--innodb-log-buffer-size=1M", "--innodb-doublewrite=OFF",
		"--innodb-use-native-aio=OFF", "--innodb-log-writer-threads=OFF", "--innodb-buffer-pool-load-at-startup=OFF",
		"--performance-schema-digests-size=0", "--performance-schema-error-size=0", "--performance-schema-events-statements-history-long-size=0",
	}
}

// NewDisk returns an empty folder for a server to keep its data in.
func NewDisk() (string, error) { return os.MkdirTemp(os.Getenv(scratchVariable), "disk") }

// template is a data directory that is copied, since making one takes seconds.
var template = sync.OnceValues(func() (string, error) {
	disk, err := NewDisk()
	if err != nil {
		return "", err
	}
	if output, err := exec.Command(filepath.Join(programs(), "bin", "mysqld"), append([]string{"--no-defaults", "--initialize-insecure"}, options(disk)...)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("mysqld --initialize-insecure: %w\n%s%s", err, output, Log(disk))
	}
	data := filepath.Join(disk, "data")
	return data, os.Remove(filepath.Join(data, "auto.cnf")) // it has the server_uuid
})

// The table is that of the model's workload. The password is one that the operator drew, with nothing to escape.
const firstStart = `SET sql_log_bin = 0;
CREATE USER root@'%%' IDENTIFIED BY '%s';
GRANT ALL ON *.* TO root@'%%' WITH GRANT OPTION;
CREATE DATABASE demo;
CREATE TABLE demo.replicated (id INT PRIMARY KEY);
`

// image has stand-ins for the image's programs. With --no-defaults, mysqld would not load its persisted variables.
var image = map[string]string{
	"docker-entrypoint.sh": `echo $$ >"$DISK/pid"; shift; exec "$PROGRAMS/bin/mysqld" --defaults-file=/dev/null "$@" --bind-address="$ADDRESS"`,
	"mysql":                `exec "$PROGRAMS/bin/mysql" --no-defaults "$@" --host="$ADDRESS"`,
}

var imagePath = sync.OnceValues(func() (string, error) {
	folder, err := NewDisk()
	for name, script := range image {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
	return folder + ":" + os.Getenv("PATH"), err
})

// A Server is one run of a container.
type Server struct {
	cmd           *exec.Cmd
	disk, address string
	// Exited is closed when the container has ended.
	Exited chan struct{}
}

// Start runs a container's command on a disk, at port 3306 of a host that was
// given to [Main]. If the disk is empty, root gets the password.
func Start(disk, host, password string, container corev1.Container) (*Server, error) {
	if Address(host) == "" {
		return nil, fmt.Errorf("%s was not given to mysqld.Main", host)
	}
	path, err := imagePath()
	if err != nil {
		return nil, err
	}
	words := slices.Concat(container.Command, container.Args, options(disk))
	if _, err := os.Stat(filepath.Join(disk, "data")); errors.Is(err, os.ErrNotExist) {
		from, err := template()
		if err != nil {
			return nil, err
		}
		script := filepath.Join(disk, "first.sql")
		if err := errors.Join(os.CopyFS(filepath.Join(disk, "data"), os.DirFS(from)), os.WriteFile(script, fmt.Appendf(nil, firstStart, password), 0o600)); err != nil {
			return nil, err
		}
		words = append(words, "--init-file="+script)
	}
	s := &Server{cmd: exec.Command(words[0], words[1:]...), disk: disk, address: Address(host) + ":3306", Exited: make(chan struct{})}
	s.cmd.Env = []string{"PATH=" + path, "PROGRAMS=" + programs(), "DISK=" + disk, "ADDRESS=" + Address(host), "MYSQL_ROOT_PASSWORD=" + password}
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.cmd.Wait()                          // a kubelet restarts it whatever the code
		_ = os.Remove(filepath.Join(disk, "pid")) // it may never have been written
		close(s.Exited)
	}()
	return s, nil
}

// Ready waits until the server listens, as a TCP probe would.
func (s *Server) Ready(ctx context.Context) error {
	for {
		if conn, err := net.Dial("tcp", s.address); err == nil {
			return conn.Close()
		}
		select {
		case <-s.Exited:
			return fmt.Errorf("mysqld exited:\n%s", Log(s.disk))
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Kill sends SIGKILL to mysqld, and waits for the container to end.
func (s *Server) Kill() {
	for !s.exits(50 * time.Millisecond) {
		// Each of these fails only if the process has yet to start, or has ended.
		text, _ := os.ReadFile(filepath.Join(s.disk, "pid"))
		if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			if server, err := os.FindProcess(pid); err == nil && server.Kill() != nil {
				_ = s.cmd.Process.Kill()
			}
		}
	}
}

// Terminate does what a kubelet does to the container of a deleted pod, and reports whether the grace period ran out.
func (s *Server) Terminate(grace time.Duration) bool {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	defer s.Kill()
	return !s.exits(grace)
}

func (s *Server) exits(within time.Duration) bool {
	select {
	case <-s.Exited:
		return true
	case <-time.After(within):
		return false
	}
}

// Exec runs a shell command that ends in the container's first process, 1, and waits for the container to end.
func (s *Server) Exec(command []string) error {
	script, ok := strings.CutSuffix(command[len(command)-1], " 1")
	if !ok {
		return fmt.Errorf("%q does not signal the container", command)
	}
	err := exec.Command(command[0], "-c", fmt.Sprint(script, " ", s.cmd.Process.Pid)).Run()
	s.exits(time.Minute)
	return err
}

// Log returns the end of the error log on a disk.
func Log(disk string) string {
	text, _ := os.ReadFile(filepath.Join(disk, "log.err")) // it only adds to an error
	lines := strings.SplitAfter(string(text), "\n")
	return strings.Join(lines[max(0, len(lines)-15):], "")
}
