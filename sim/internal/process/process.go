// Package process runs a command so that nothing of it outlives its caller.
// It must be called from outside any bubble.
package process

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/driftsim/driftsim/sim/internal/brief"
)

// A Process is a command and whatever it starts.
type Process struct {
	cmd    *exec.Cmd
	output tail
	// guard leads the group, and kills it when lifeline closes. The system closes it if this program dies.
	guard    *exec.Cmd
	lifeline io.Closer
	ended    chan struct{}
}

// Start starts a command with exactly that environment. If out is not nil, it gets all of the output.
func Start(args, env []string, out io.Writer) (*Process, error) {
	return start(exec.Command(args[0], args[1:]...), env, out)
}

func start(cmd *exec.Cmd, env []string, out io.Writer) (p *Process, err error) {
	p = &Process{cmd: cmd, guard: exec.Command("/bin/sh", "-c", "read line; kill -9 0"), ended: make(chan struct{})}
	if p.lifeline, err = p.guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := StartInGroup(p.guard, 0); err != nil {
		return nil, err
	}
	p.cmd.Env, p.cmd.Stdout = env, &p.output
	if out != nil {
		p.cmd.Stdout = io.MultiWriter(&p.output, out)
	}
	// Its children may hold the output open after it has gone.
	p.cmd.Stderr, p.cmd.WaitDelay = p.cmd.Stdout, time.Second
	if err := StartInGroup(p.cmd, p.guard.Process.Pid); err != nil {
		p.endGroup()
		return nil, err
	}
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // Wait reads its state
		p.endGroup()
	}()
	return p, nil
}

func (p *Process) endGroup() {
	_ = errors.Join(p.lifeline.Close(), p.guard.Wait()) // it kills itself too
}

// Kill ends the process at once, and waits for that.
func (p *Process) Kill() {
	_ = errors.Join(p.lifeline.Close(), p.cmd.Process.Kill()) // either may have happened already
	<-p.ended
}

// Wait waits for the end of the process, and returns how it ended and its last output.
func (p *Process) Wait() string {
	<-p.ended
	return strings.TrimSpace(fmt.Sprintf("%v\n\n%s", p.cmd.ProcessState, LastWords(p.output.text)))
}

// kept is enough for the stack of a panic.
const kept = 8 << 10

var crash = regexp.MustCompile(`(?m)^(panic|fatal error|SIGQUIT): `)

// A tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(p), nil
}

// Panicked reports whether a program's last words are those of a panic, or of an error that Go does not survive.
func Panicked(words string) bool {
	return strings.HasPrefix(words, "panic: ") || strings.HasPrefix(words, "fatal error: ")
}

// LastWords returns less than a screen of a program's output: the start of a crash if there is one, or else the last lines.
func LastWords(output []byte) string {
	const most, mostBytes = 30, 3000
	text := strings.TrimSpace(string(output))
	if at := crash.FindStringIndex(text); at != nil {
		return brief.Lines(text[at[0]:], most)
	}
	lines := strings.Split(text, "\n")
	text = strings.Join(lines[max(len(lines)-most, 0):], "\n")
	if len(text) > mostBytes {
		return "…" + strings.ToValidUTF8(text[len(text)-mostBytes:], "")
	}
	return text
}
