//go:build !linux

package process

import (
	"errors"
	"net"
	"os"
	"os/exec"
)

// A Network is that of a sealed command, which only Linux has.
type Network struct{}

func seal(*exec.Cmd, string) (*Network, *os.File, error) { return nil, nil, errors.ErrUnsupported }

// Listen fails.
func (*Network) Listen(string) (net.Listener, error) { return nil, errors.ErrUnsupported }

// ListenPacket fails.
func (*Network) ListenPacket(string) (net.PacketConn, error) { return nil, errors.ErrUnsupported }

func (*Network) proceed() error { return errors.ErrUnsupported }
func (*Network) close()         {}
