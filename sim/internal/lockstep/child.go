package lockstep

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/driftsim/driftsim/sim/internal/process"
)

// A child is the real process. It runs only during a turn, while its world waits.
type child struct {
	cmd     *exec.Cmd
	in, out *os.File
	// log is a file, since a pipe would wake a reader for each line.
	log *os.File
	// turns is odd during one.
	turns atomic.Int64
	stuck atomic.Bool
}

// startChild starts a program in root, with exactly that environment, and gives it its seed and the time.
func startChild(path, root string, args, env []string, seed [4]uint64) (_ *child, err error) {
	c := &child{cmd: exec.Command(path, args...)}
	var theirIn, theirOut *os.File
	defer func() {
		_, _ = theirIn.Close(), theirOut.Close() // the child has its own
		if err != nil {
			_, _, _ = c.in.Close(), c.out.Close(), c.log.Close()
		}
	}()
	if theirIn, c.in, err = os.Pipe(); err != nil {
		return nil, err
	}
	if c.out, theirOut, err = os.Pipe(); err != nil {
		return nil, err
	}
	// That makes them block. The poller would add to each turn, and look stuck to a bubble.
	_, _ = c.in.Fd(), c.out.Fd()
	if c.log, err = os.CreateTemp("", "driftsim-*.log"); err != nil {
		return nil, err
	}
	var greeting messageBatch
	for _, n := range seed {
		greeting = greeting.number(int64(n))
	}
	_, err = c.in.Write(greeting.number(time.Now().UnixNano()))
	if err := errors.Join(err, os.Remove(c.log.Name())); err != nil {
		return nil, err
	}
	c.cmd.Args[0], c.cmd.Dir, c.cmd.Env = "/manager", root, env
	c.cmd.Stdout, c.cmd.Stderr, c.cmd.ExtraFiles = c.log, c.log, []*os.File{theirIn, theirOut}
	return c, process.StartInGroup(c.cmd, 0) // out of the reach of Ctrl-C, which would look like its own exit
}

// turn sends a batch, if there is one, and returns the program's. An error means that it has ended.
func (c *child) turn(batch messageBatch) ([]message, error) {
	c.turns.Add(1)
	defer c.turns.Add(1)
	if len(batch) > 0 {
		if _, err := c.in.Write(batch); err != nil {
			return nil, err
		}
	}
	return readBatch(func(b []byte) error {
		_, err := io.ReadFull(c.out, b)
		return err
	})
}

// quit has a child that is stuck print its stacks and end.
func (c *child) quit() {
	c.stuck.Store(true)
	_ = c.cmd.Process.Signal(syscall.SIGQUIT) // it may have ended
}

// end kills it if it lives, and copies its output to out if that is not nil. It returns the last of that output.
func (c *child) end(out io.Writer) (tail []byte) {
	_, _ = c.cmd.Process.Kill(), c.cmd.Wait() // ProcessState tells
	size, _ := c.log.Seek(0, io.SeekEnd)
	if out != nil {
		_, _ = io.Copy(out, io.NewSectionReader(c.log, 0, size)) // it is the user's own writer
	}
	if c.cmd.ProcessState.Exited() || c.stuck.Load() {
		const allStacks = 1 << 20
		tail, _ = io.ReadAll(io.NewSectionReader(c.log, max(0, size-allStacks), size))
	}
	_, _, _ = c.in.Close(), c.out.Close(), c.log.Close()
	return tail
}
