//go:build ignore

package net

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
)

func lockstepError(m *message) error {
	switch m.n {
	case failedNoHost:
		return &DNSError{Err: "no such host", Name: m.text[0], IsNotFound: true}
	case failedRefused:
		return &OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	case failedReset:
		return &OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}
	case failedTimeout:
		return &OpError{Op: "dial", Net: "tcp", Err: os.ErrDeadlineExceeded}
	}
	return errors.New(m.text[0])
}

// LockstepRequest sends an HTTP request. The size of a body that streams is -1.
func LockstepRequest(ctx context.Context, head []string, body []byte) (status int, contentType string, size int, _ *LockstepCall, _ error) {
	call := lockstepAsk(ctx, message{kind: msgRequest, n: lockstepGoroutine(), text: head, body: body})
	m, err := call.await()
	if err != nil {
		return 0, "", 0, nil, err
	}
	if size = len(m.body); m.kind == msgStream {
		size = -1
	}
	return int(m.n), m.text[0], size, call, nil
}

// Read reads the body of the answer.
func (c *LockstepCall) Read(p []byte) (int, error) {
	for {
		m, err := c.await()
		switch {
		case err != nil:
			return 0, err
		case len(m.body) > 0:
			n := copy(p, m.body)
			m.body = m.body[n:]
			return n, nil
		case m.kind == msgAnswer || m.kind == msgEnd:
			return 0, io.EOF
		}
		c.answers = c.answers[1:]
	}
}

func lockstepLookup(ctx context.Context, host string) ([]string, error) {
	if lockstepIsOwn(host) {
		return []string{"127.0.0.1"}, nil
	}
	m, err := lockstepAsk(ctx, message{kind: msgLookup, text: []string{host}}).await()
	if err != nil {
		return nil, err
	}
	return m.text, nil
}

func lockstepLookupIP(ctx context.Context, host string) (addrs []IPAddr, err error) {
	found, err := lockstepLookup(ctx, host)
	for _, address := range found {
		addrs = append(addrs, IPAddr{IP: ParseIP(address)})
	}
	return addrs, err
}
