package process

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A sealed command has Linux namespaces of its own, with no interface but loopback. Only a process
// in there can open a socket in there, so this program is started again as a keeper, which opens
// those that it is asked for and hands them out. The command is the keeper's child.

const (
	keeperName = "driftsim-keeper"
	proceed    = "proceed"
)

func init() {
	if len(os.Args) > 2 && os.Args[0] == keeperName {
		os.Exit(keep(os.Args[1], os.Args[2:]))
	}
}

// A Network is that of a sealed command.
type Network struct {
	mu     sync.Mutex
	keeper *net.UnixConn
}

// seal makes cmd start a keeper, and returns the file that must be closed once it has.
func seal(cmd *exec.Cmd, resolvConf string) (*Network, *os.File, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "keeper")
	conn, err := adopt(ends[0], net.FileConn)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	cmd.Args, cmd.Path, cmd.ExtraFiles = append([]string{keeperName, resolvConf, cmd.Path}, cmd.Args[1:]...), "/proc/self/exe", []*os.File{theirs}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return &Network{keeper: conn.(*net.UnixConn)}, theirs, nil
}

// adopt makes a socket of a descriptor, which it closes.
func adopt[T any](fd int, as func(*os.File) (T, error)) (T, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close() //nolint:errcheck // The socket has a copy.
	return as(file)
}

// Listen opens a TCP port in there.
func (n *Network) Listen(address string) (net.Listener, error) {
	fd, err := n.ask("tcp4 " + address)
	if err != nil {
		return nil, err
	}
	return adopt(fd, net.FileListener)
}

// ListenPacket opens a UDP port in there.
func (n *Network) ListenPacket(address string) (net.PacketConn, error) {
	fd, err := n.ask("udp4 " + address)
	if err != nil {
		return nil, err
	}
	return adopt(fd, net.FilePacketConn)
}

func (n *Network) ask(request string) (fd int, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, err := n.keeper.Write([]byte(request)); err != nil {
		return 0, err
	}
	text, control := make([]byte, 512), make([]byte, unix.CmsgSpace(4))
	length, controlLength, _, _, err := n.keeper.ReadMsgUnix(text, control)
	if err != nil {
		return 0, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLength])
	if len(messages) == 0 {
		return 0, errors.Join(errors.New(string(text[:length])), err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return fds[0], nil
}

func (n *Network) proceed() error {
	_, err := n.keeper.Write([]byte(proceed))
	return err
}

func (n *Network) close() { _ = n.keeper.Close() } // nothing is unsent

// keep is the keeper's main.
func keep(resolvConf string, args []string) (code int) {
	ready := make(chan struct{})
	conn, err := adopt(3, net.FileConn)
	if err == nil {
		err = errors.Join(raiseLoopback(), unix.Mount(resolvConf, "/etc/resolv.conf", "", unix.MS_BIND, ""))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	go handOutSockets(conn.(*net.UnixConn), ready)
	<-ready
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()) // as shells have it
	}
	return cmd.ProcessState.ExitCode()
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)              //nolint:errcheck // It has carried nothing.
	request, _ := unix.NewIfreq("lo") // the name is short enough
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

func handOutSockets(conn *net.UnixConn, ready chan<- struct{}) {
	for text := make([]byte, 512); ; {
		length, err := conn.Read(text)
		if err != nil {
			os.Exit(1) // its world has ended
		}
		network, address, _ := strings.Cut(string(text[:length]), " ")
		if network == proceed {
			close(ready)
			continue
		}
		// If a write fails, so does the next read.
		if file, err := openSocket(network, address); err != nil {
			_, _ = conn.Write([]byte(err.Error()))
		} else {
			_, _, _ = conn.WriteMsgUnix([]byte(address), unix.UnixRights(int(file.Fd())), nil)
			_ = file.Close()
		}
	}
}

func openSocket(network, address string) (*os.File, error) {
	if network == "udp4" {
		conn, err := net.ListenPacket(network, address)
		if err != nil {
			return nil, err
		}
		defer conn.Close() //nolint:errcheck // The file is a copy.
		return conn.(*net.UDPConn).File()
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return nil, err
	}
	defer listener.Close() //nolint:errcheck // Likewise.
	return listener.(*net.TCPListener).File()
}
