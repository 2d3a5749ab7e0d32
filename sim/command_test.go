//go:build unix

package sim_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/driftsim/driftsim/sim"
)

// TestMain lets the test binary be an operator.
func TestMain(m *testing.M) {
	if os.Getenv("BE_ECHO") == "" {
		os.Exit(m.Run())
	}
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(os.Getenv("HOME"), ".kube", "config"))
	if err == nil {
		err = echo(ctx, config, make(chan struct{}))
	}
	fmt.Fprintln(os.Stderr, "echo:", err)
	os.Exit(7)
}

func echoCommand(wrapper ...string) sim.Config {
	return sim.Config{APIOnly: true, Command: &sim.Command{Args: append(wrapper, os.Args[0]), Env: []string{"BE_ECHO=1"}}}
}

func (b bench) echoes(name string) bool {
	b.create(&corev1.Secret{ObjectMeta: named(name)})
	return b.Linger(time.Minute, func() bool { return b.exists(newConfigMap(name)) })
}

func TestFaultsStrikeACommandAndNothingOutlivesIt(t *testing.T) {
	// Every process inherits the writing end of this pipe, so it ends with the last of them.
	pipe := filepath.Join(t.TempDir(), "pipe")
	equal(t, "mkfifo", syscall.Mkfifo(pipe, 0o600), nil)
	reader, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	equal(t, "open", err, nil)
	defer reader.Close() //nolint:errcheck // It is only read.

	inWorld(t, echoCommand("sh", "-c", `exec 3>"$0"; echo "$HOME" >&3; sleep 600 & "$1"`, pipe), func(b bench) {
		b.inject(sim.CrashOperator(1), 0)
		equal(b, "the write before the crash landed", b.echoes("a"), true)
		b.delete(&corev1.Secret{ObjectMeta: named("a")})
		b.settle()

		b.inject(sim.StopOperator(), time.Hour)
		b.create(&corev1.Secret{ObjectMeta: named("b")})
		made := func() bool { return b.exists(newConfigMap("b")) }
		equal(b, "made while it is down", b.Await(59*time.Minute, made) || b.Linger(200*time.Millisecond, made), false)
		b.settle()
		equal(b, "made once it is back", b.Linger(time.Minute, made), true)

		equal(b, "a fault in its cache", errors.Is(b.Inject(sim.FreezeCache("Pod"), 0), errors.ErrUnsupported), true)
	})
	equal(t, "blocking", syscall.SetNonblock(int(reader.Fd()), false), nil)
	said, err := io.ReadAll(reader)
	homes := strings.Fields(string(said))
	equal(t, fmt.Sprint("processes ", err), len(homes), 3)
	_, err = os.Stat(homes[0])
	equal(t, "its home is gone", errors.Is(err, os.ErrNotExist), true)
}

func TestACommandThatDiesEndsTheWorldWithItsLastWords(t *testing.T) {
	err := sim.Run(echoCommand(), func(w *sim.World) error {
		b := bench{w, t}
		b.inject(sim.LoseReply(1), 0)
		b.echoes("a")
		w.Linger(time.Minute, func() bool { return false })
		return nil
	})
	equal(t, fmt.Sprint(err, " is an exit"), errors.Is(err, sim.ErrExited), true)
	bench{TB: t}.contains(err.Error(), "exit status 7\n\necho: read: connection reset by peer")
}

func TestACommandThatCannotStartIsAnError(t *testing.T) {
	for want, args := range map[string][]string{
		"needs Args":                nil,
		"no such file":              {"./nowhere"},
		"exit status 2\n\nbad flag": {"sh", "-c", "echo bad flag >&2; exit 2"},
	} {
		err := sim.Run(sim.Config{APIOnly: true, Command: &sim.Command{Args: args}}, func(*sim.World) error { return nil })
		bench{TB: t}.contains(fmt.Sprint(err), want)
		equal(t, "an exit", errors.Is(err, sim.ErrExited), false)
	}
}

func TestOperatorFaultsNeedAnOperator(t *testing.T) {
	inWorld(t, sim.Config{APIOnly: true}, func(b bench) {
		equal(b, "no target", errors.Is(b.Inject(sim.CrashOperator(1), 0), sim.ErrNoTarget), true)
	})
}

func TestEndingTheContextKillsACommand(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	for name, wait := range map[string]func(*sim.World){
		"lingering": func(w *sim.World) { w.Linger(time.Hour, func() bool { return false }) },
		"blocked":   func(*sim.World) { <-release },
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "said")
			outer, cancel := context.WithCancel(ctx)
			err := sim.RunContext(outer, echoCommand("sh", "-c", `echo $$ "$HOME" >"$0"; exec "$1"`, file), func(w *sim.World) error {
				cancel()
				wait(w)
				return nil
			})
			equal(t, fmt.Sprint(err), errors.Is(err, context.Canceled), true)
			said, _ := os.ReadFile(file)
			var pid int
			var home string
			_, err = fmt.Sscan(string(said), &pid, &home)
			equal(t, "what it said", err, nil)
			equal[error](t, "its process", syscall.Kill(pid, 0), syscall.ESRCH)
			_, err = os.Stat(home)
			equal(t, "its home is gone", errors.Is(err, os.ErrNotExist), true)
		})
	}
}
