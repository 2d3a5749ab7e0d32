//go:build ignore

package net

import (
	"context"
	"io"
	"os"
	"syscall"
)

// lockstepListeners has those of TCP, by port.
var lockstepListeners = map[int]*lockstepListener{}

func lockstepIsOwn(host string) bool {
	return host == "" || host == "localhost" || host == "127.0.0.1" || host == "::1" || host == "0.0.0.0"
}

// lockstepListenerAt returns the program's own listener at an address, or nil.
func lockstepListenerAt(address string) *lockstepListener {
	host, service, _ := SplitHostPort(address)
	if port, _ := parsePort(service); lockstepIsOwn(host) {
		return lockstepListeners[port]
	}
	return nil
}

// LockstepListens reports whether an address leads to the program itself.
func LockstepListens(address string) bool { return lockstepListenerAt(address) != nil }

func lockstepDial(ctx context.Context, network, address string) (Conn, error) {
	if l := lockstepListenerAt(address); l != nil {
		near, far := Pipe()
		l.arrive(lockstepConn{far, l.address})
		return near, nil
	}
	call := lockstepAsk(ctx, message{kind: msgDial, text: []string{network, address}})
	if _, err := call.await(); err != nil {
		return nil, err
	}
	call.ctx = context.Background() // which bounded only the dial
	return lockstepConnOver(call, &TCPAddr{}), nil
}

// Write sends on a connection.
func (c *LockstepCall) Write(p []byte) (int, error) {
	if lockstep.calls[c.id] == nil {
		return 0, os.NewSyscallError("write", syscall.EPIPE)
	}
	lockstepSend(message{kind: msgWrite, id: c.id, body: p})
	return len(p), nil
}

// lockstepConnected takes a connection from the world.
func lockstepConnected(m message) {
	call := lockstepOpen(context.Background(), m.id)
	if l := lockstepListeners[int(m.n)]; l != nil {
		l.arrive(lockstepConnOver(call, l.address))
	} else {
		call.Close()
	}
}

// A lockstepConn is a pipe, for its deadlines, with the addresses of TCP.
type lockstepConn struct {
	Conn
	address Addr
}

func (c lockstepConn) LocalAddr() Addr  { return c.address }
func (c lockstepConn) RemoteAddr() Addr { return &TCPAddr{IP: IPv4(127, 0, 0, 1)} }

func lockstepConnOver(call *LockstepCall, address Addr) Conn {
	near, far := Pipe()
	go func() {
		io.Copy(far, call)
		far.Close()
	}()
	go func() {
		io.Copy(call, far)
		call.Close()
	}()
	return lockstepConn{near, address}
}

type lockstepListener struct {
	address Addr
	port    int
	backlog chan Conn
	closed  context.Context
	close   func()
}

func lockstepListen(network, address string) (Listener, error) {
	const backlog, firstFreePort = 128, 32768
	l := &lockstepListener{address: &UnixAddr{Net: network, Name: address}, backlog: make(chan Conn, backlog)}
	l.closed, l.close = context.WithCancel(context.Background())
	if network == "unix" {
		return l, nil
	}
	_, service, err := SplitHostPort(address)
	if err != nil {
		return nil, &OpError{Op: "listen", Net: network, Err: err}
	}
	l.port, _ = parsePort(service)
	for free := firstFreePort; l.port == 0; free++ {
		if lockstepListeners[free] == nil {
			l.port = free
		}
	}
	l.address = &TCPAddr{IP: IPv4zero, Port: l.port}
	if lockstepListeners[l.port] != nil {
		return nil, &OpError{Op: "listen", Net: network, Addr: l.address, Err: os.NewSyscallError("bind", syscall.EADDRINUSE)}
	}
	lockstepListeners[l.port] = l
	return l, nil
}

func (l *lockstepListener) arrive(c Conn) {
	select {
	case l.backlog <- c:
	default:
		c.Close()
	}
}

func (l *lockstepListener) Addr() Addr { return l.address }

func (l *lockstepListener) Accept() (Conn, error) {
	select {
	case c := <-l.backlog:
		return c, nil
	case <-l.closed.Done():
		return nil, &OpError{Op: "accept", Net: l.address.Network(), Addr: l.address, Err: ErrClosed}
	}
}

func (l *lockstepListener) Close() error {
	if lockstepListeners[l.port] == l {
		delete(lockstepListeners, l.port)
	}
	l.close()
	return nil
}
