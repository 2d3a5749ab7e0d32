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
func Start(args, env []string, out io.Writer) (p *Process, err error) {
	p = &Process{cmd: exec.Command(args[0], args[1:]...), guard: exec.Command("/bin/sh", "-c", "read line; kill -9 0"), ended: make(chan struct{})}
	if p.lifeline, err = p.guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := startInGroup(p.guard, 0); err != nil {
		return nil, err
	}
	p.cmd.Env, p.cmd.Stdout = env, &p.output
	if out != nil {
		p.cmd.Stdout = io.MultiWriter(&p.output, out)
	}
	// Its children may hold the output open after it has gone.
	p.cmd.Stderr, p.cmd.WaitDelay = p.cmd.Stdout, time.Second
	if err := startInGroup(p.cmd, p.guard.Process.Pid); err != nil {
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
	return strings.TrimSpace(fmt.Sprintf("%v\n\n%s", p.cmd.ProcessState, p.output.lines()))
}

// kept is enough for the stack of a panic.
const kept = 8 << 10

var crash = regexp.MustCompile(`(?m)^(panic|fatal error): `)

// A tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-kept, 0):]
	return len(p), nil
}

// lines returns less than a screen: the start of a crash if there is one, or else the last lines.
func (t *tail) lines() string {
	const most, mostBytes = 30, 3000
	text := strings.TrimSpace(string(t.text))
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
