package process

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// ErrNoSeal is the error of a system that cannot seal a command.
var ErrNoSeal = errors.New("cannot seal the command, which takes Linux and its user namespaces; allow those, or run it unsealed")

// StartSealed is [Start] for a command that has no network but the sockets that
// are opened for it, at first by prepare. It reads a file in place of /etc/resolv.conf.
func StartSealed(args, env []string, out io.Writer, resolvConf string, prepare func(*Network) error) (*Process, error) {
	path, err := exec.LookPath(args[0])
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args[1:]...)
	network, theirs, err := seal(cmd, resolvConf)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoSeal, err)
	}
	p, err := start(cmd, env, out)
	if err = errors.Join(err, theirs.Close()); err != nil {
		network.close()
		return nil, fmt.Errorf("%w: %w", ErrNoSeal, err)
	}
	go func() {
		<-p.ended
		network.close()
	}()
	if err = prepare(network); err == nil {
		err = network.proceed()
	}
	if err != nil {
		p.Kill()
		return nil, fmt.Errorf("%w: %w: %s", ErrNoSeal, err, p.Wait())
	}
	return p, nil
}
