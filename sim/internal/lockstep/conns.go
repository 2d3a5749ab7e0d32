package lockstep

import (
	"context"
	"io"
	"net"
	"slices"
	"strconv"
	"syscall"

	"github.com/driftsim/driftsim/sim/internal/host"
)

// maxUnread is how many of the child's writes may wait for the world's reader, which takes each at once.
const maxUnread = 1024

// connect opens a connection to one of the child's ports. It parks.
func (p *Process) connect(ctx context.Context, port int) (net.Conn, error) {
	near, far := net.Pipe()
	err := p.Loop.Call(ctx, host.Actor+"/ports", strconv.Itoa(port), func(reply func(error)) {
		if p.Context().Err() != nil {
			reply(&net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED})
			return
		}
		p.lastConn--
		c, written := newCall(p.lastConn), make(chan []byte, maxUnread)
		p.conns[c.id], p.calls[c.id] = written, func() {
			delete(p.conns, c.id)
			close(written)
		}
		p.send(message{kind: msgConnect, id: c.id, n: int64(port)})
		p.Go(func() { p.relay(c, far) })
		p.Go(func() {
			defer far.Close() //nolint:errcheck // It is in memory.
			for b := range written {
				_, _ = far.Write(b) // the reader may have gone
			}
		})
		reply(nil)
	})
	return near, err
}

func (p *Process) written(m message) {
	if written := p.conns[m.id]; len(written) == maxUnread {
		p.hangUp(m.id)
	} else if written != nil {
		written <- m.body
	}
}

// relay passes a watch or a connection on until it ends.
func (p *Process) relay(c *call, from io.Reader) {
	_, _ = io.Copy(chunks(func(b []byte) { p.post(c, message{kind: msgData, body: slices.Clone(b)}) }), from) // an error is an end too
	p.post(c, message{kind: msgEnd})
}

type chunks func([]byte)

func (f chunks) Write(b []byte) (int, error) {
	f(b)
	return len(b), nil
}
