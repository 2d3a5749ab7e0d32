package lockstep

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/rest"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// synTimeout is when Linux gives up a connection that nothing answers.
const synTimeout = 127 * time.Second

var apiNames = []string{apiHost, "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local"}

func (p *Process) newAPI() http.RoundTripper {
	return rest.Transport(p.Context(), clients.API{Store: p.Store, Gate: p.gate}, p.Webhooks.Admitter(p.gate, nil), p.Gaps, p.missedBy)
}

// gate keeps events from counting as writes, as those of a linked operator's recorder do not.
func (p *Process) gate(ctx context.Context, call clients.Call, serve func() error) error {
	switch {
	case call.Verb == "watch":
		return p.Gate(ctx, call, func() error { return p.openWatch(ctx, call.Kind, serve) })
	case call.Kind == "Event":
		return p.Call(ctx, call.Verb+" Event "+call.Name, false, func(reply func(error)) { reply(serve()) })
	}
	return p.Gate(ctx, call, serve)
}

// A call is one that the world is answering, on a goroutine of its own.
type call struct {
	id int64
	// order sorts it among those of one instant.
	order string
	// watch is set if it is one, once the gate has let it through.
	watch *watch
	path  string
}

type callKey struct{}

func newCall(id int64) *call { return &call{id: id, order: fmt.Sprintf("%012d", id)} }

func (p *Process) request(m message) {
	c, actor := newCall(m.id), host.Actor
	if it := p.running[m.n]; it != nil {
		actor = it.actor()
	}
	ctx, cancel := context.WithCancel(context.WithValue(p.As(actor, c.order, func() []runtime.Frame { return frames(m.text[2]) }), callKey{}, c))
	p.calls[c.id], p.askedAt = cancel, p.Loop.Now()
	r, err := http.NewRequestWithContext(ctx, m.text[0], m.text[1], bytes.NewReader(m.body))
	if err != nil {
		p.post(c, failure(err))
		return
	}
	for pair := range slices.Chunk(m.text[3:], 2) {
		r.Header.Add(pair[0], pair[1])
	}
	c.path = r.URL.Path
	to := p.destination(r, actor)
	p.Go(func() {
		response, err := to(r)
		if err != nil {
			p.post(c, failure(err))
			return
		}
		defer response.Body.Close() //nolint:errcheck // It is in memory.
		answer := message{kind: msgAnswer, n: int64(response.StatusCode), text: []string{response.Header.Get("Content-Type")}}
		if c.watch != nil && response.StatusCode == http.StatusOK {
			answer.kind = msgStream
			p.post(c, answer)
			p.relay(c, response.Body)
			return
		}
		answer.body, _ = io.ReadAll(response.Body) // and so is this
		p.post(c, answer)
	})
}

// destination returns what answers a request, on a goroutine that may park.
func (p *Process) destination(r *http.Request, actor string) func(*http.Request) (*http.Response, error) {
	if !slices.Contains(apiNames, r.URL.Hostname()) {
		return p.askPod
	}
	right, refusal := p.runner.account.Authorize(r)
	if refusal == nil {
		return p.askAPI
	}
	entry := loop.Entry{Actor: actor, Verb: host.VerbForbidden, Subject: right, Detail: refusal.Error()}
	p.Loop.Record(entry)
	if !slices.ContainsFunc(p.runner.Forbidden, func(e loop.Entry) bool { return e.Subject == right }) {
		p.runner.Forbidden = append(p.runner.Forbidden, entry)
	}
	return func(*http.Request) (*http.Response, error) { return asStatus(refusal), nil }
}

func (p *Process) askPod(r *http.Request) (*http.Response, error) {
	response, err := p.pods.RoundTrip(r)
	return response, p.noteOutside(r.URL.Hostname(), err)
}

func (p *Process) askAPI(r *http.Request) (*http.Response, error) {
	response, err := p.api.RoundTrip(r)
	if err == nil || errors.Is(err, syscall.ECONNRESET) {
		return response, err
	}
	return asStatus(err), nil
}

func asStatus(err error) *http.Response {
	refusal := httptest.NewRecorder()
	rest.Refuse(refusal, err)
	return refusal.Result()
}

// post answers a call, unless the child has hung up. Any goroutine may call it.
func (p *Process) post(c *call, m message) {
	m.id = c.id
	p.Loop.Post(host.Actor+" "+c.order, func() {
		if p.calls[c.id] == nil || m.kind == msgData && p.withholds(c.watch) {
			return
		}
		if p.send(m); m.kind != msgStream && m.kind != msgData {
			p.hangUp(c.id)
		}
	})
}

func (p *Process) hangUp(id int64) {
	if cancel := p.calls[id]; cancel != nil {
		cancel()
		delete(p.calls, id)
	}
}

func frames(lines string) (all []runtime.Frame) {
	for line := range strings.Lines(lines) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		number, _ := strconv.Atoi(fields[2])
		all = append(all, runtime.Frame{Function: fields[0], File: fields[1], Line: number})
	}
	return all
}

// failure keeps what a caller would test an error for.
func failure(err error) message {
	m := message{kind: msgFailure, text: []string{err.Error()}}
	switch dns, unknown := errors.AsType[*net.DNSError](err); {
	case unknown:
		m.n, m.text[0] = failedNoHost, dns.Name
	case errors.Is(err, syscall.ECONNREFUSED):
		m.n = failedRefused
	case errors.Is(err, syscall.ECONNRESET):
		m.n = failedReset
	case errors.Is(err, os.ErrDeadlineExceeded):
		m.n = failedTimeout
	}
	return m
}

func (p *Process) fail(id int64, err error) {
	m := failure(err)
	m.id = id
	p.send(m)
}

// noteOutside counts a name that failed since it is none of the cluster's, and returns err.
func (p *Process) noteOutside(name string, err error) error {
	_, unknown := errors.AsType[*net.DNSError](err)
	if unknown && kubelet.Outside(name, p.Namespace) {
		p.Gaps.StoodIn(gap.Outside(name))
	}
	return err
}

func (p *Process) lookup(m message) {
	addresses, err := []string{apiHost}, error(nil)
	if !slices.Contains(apiNames, m.text[0]) {
		addresses, err = p.Kubelet.Lookup(p.Namespace, m.text[0])
	}
	if err != nil {
		p.fail(m.id, p.noteOutside(m.text[0], err))
		return
	}
	p.send(message{kind: msgAnswer, id: m.id, text: addresses})
}

// dial fails as a real one would, or else as something that is not modelled.
func (p *Process) dial(m message) {
	name, service, err := net.SplitHostPort(m.text[1])
	port, _ := strconv.Atoi(service)
	if slices.Contains(apiNames, name) {
		p.fail(m.id, p.Gaps.Note(store.Unsupported("streams to the API, such as those of pods/exec")))
		return
	}
	if name == kubelet.DNSAddress {
		p.fail(m.id, p.Gaps.Note(store.Unsupported("DNS records other than addresses, such as SRV")))
		return
	}
	if err == nil {
		_, err = p.Kubelet.Dial(p.Namespace, name, port)
	}
	switch {
	case errors.Is(err, engines.ErrNoAnswer):
		p.actor.Poll(synTimeout, func() { p.fail(m.id, os.ErrDeadlineExceeded) })
	case err != nil:
		p.fail(m.id, p.noteOutside(name, err))
	default:
		p.fail(m.id, p.Gaps.Note(store.Unsupported(gap.NotHTTP(service))))
	}
}
