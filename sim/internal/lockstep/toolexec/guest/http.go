//go:build ignore

package http

import (
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"strconv"
)

func lockstepToItself(r *Request) bool { return r.URL != nil && net.LockstepListens(r.URL.Host) }

// lockstepRoundTrip hands the whole request to the world, with no connection and no TLS.
func lockstepRoundTrip(r *Request) (*Response, error) {
	var body []byte
	if r.Body != nil {
		var err error
		body, err = io.ReadAll(r.Body)
		if err = errors.Join(err, r.Body.Close()); err != nil {
			return nil, err
		}
	}
	if r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	head := []string{r.Method, r.URL.String(), lockstepCallers(r)}
	for name, values := range r.Header {
		for _, value := range values {
			head = append(head, name, value)
		}
	}
	status, contentType, size, answer, err := net.LockstepRequest(r.Context(), head, body)
	if err != nil {
		return nil, err
	}
	return &Response{
		Request: r, Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		StatusCode: status, Status: strconv.Itoa(status) + " " + StatusText(status),
		Header: Header{"Content-Type": {contentType}}, ContentLength: int64(size), Body: answer,
	}, nil
}

// lockstepFrames has the lines of each program counter that has been seen.
var lockstepFrames = map[uintptr][]byte{}

// lockstepCallers returns a line for each frame of a write. It does so whether
// or not the world wants them, for otherwise a run with them would be another run.
func lockstepCallers(r *Request) string {
	if r.Method == MethodGet {
		return ""
	}
	var lines []byte
	var pcs [128]uintptr
	for _, pc := range pcs[:runtime.Callers(2, pcs[:])] {
		if lockstepFrames[pc] == nil {
			frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
			lockstepFrames[pc] = fmt.Appendf(nil, "%s\t%s\t%d\n", frame.Function, frame.File, frame.Line)
		}
		lines = append(lines, lockstepFrames[pc]...)
	}
	return string(lines)
}
