package controlplane

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
)

const programs = "DRIFTSIM_PROGRAMS"

// Live reports whether DRIFTSIM_PROGRAMS is set. It names the folder whose bin holds the real programs.
func Live() bool { return os.Getenv(programs) != "" }

// Program returns the path of a real program. It skips the test unless [Live].
func Program(t testing.TB, name string) string {
	t.Helper()
	if !Live() {
		t.Skipf("needs the real %s: run .ci/live", name)
	}
	path, err := exec.LookPath(filepath.Join(os.Getenv(programs), "bin", name))
	if err != nil {
		t.Fatalf("%s: %v; .ci/live installs the programs", programs, err)
	}
	return path
}

// Command is exec.CommandContext for a child that, on Linux, also dies when the
// test binary does: a panic or a timeout runs no clean-up.
func Command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	dieWithParent(cmd)
	return cmd
}

// FreePort returns a port of 127.0.0.1 that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// daemon runs a program until the test ends. An earlier exit fails the test, with the end of its log.
func daemon(t testing.TB, name string, args ...string) {
	t.Helper()
	ctx, exited := t.Context(), make(chan struct{})
	cmd := Command(ctx, Program(t, name), args...)
	log, err := os.Create(filepath.Join(t.TempDir(), name+".log"))
	must(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	must(t, log.Close())
	t.Cleanup(func() { <-exited })
	go func() {
		defer close(exited)
		if err := cmd.Wait(); ctx.Err() == nil {
			text, _ := os.ReadFile(log.Name())
			t.Errorf("%s ended early: %v\n%s", name, err, text[max(0, len(text)-2000):])
		}
	}()
}
