package lockstep

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/sim/internal/brief"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/loop"
)

// reconciles are those that the program's controller-runtime has told of.
type reconciles struct {
	items   map[itemKey]*item
	running map[int64]*item // by goroutine
	// inPanic says that the last thing heard of a reconcile was its panic.
	inPanic bool
}

type itemKey struct{ controller, namespace, name string }

// An item is one object in one controller's queue.
type item struct {
	itemKey
	host.Passes
	release func() // set while it is reconciled
	requeue *loop.Timer
}

func (k itemKey) actor() string { return host.Actor + "/" + k.controller + "/" + k.name }

func newReconciles() reconciles {
	return reconciles{items: map[itemKey]*item{}, running: map[int64]*item{}}
}

func (p *Process) began(m message) {
	key := itemKey{m.text[0], m.text[1], m.text[2]}
	if p.items[key] == nil {
		p.items[key] = &item{itemKey: key}
	}
	it := p.items[key]
	it.requeue.Stop()
	it.release, p.running[m.id], p.inPanic = p.Loop.Hold(), it, false
	p.Begin(&it.Passes, host.Actor+"/"+key.controller, key.namespace+"/"+key.name)
}

func (p *Process) finish(goroutine int64, entry loop.Entry, err error) *item {
	it := p.running[goroutine]
	delete(p.running, goroutine)
	it.release()
	entry.Actor, entry.Subject = it.actor(), it.name
	p.Ended(it.actor()+" "+it.namespace, entry, err)
	return it
}

// noKind is how a REST mapper says that the cluster lacks a kind. The request that would show it is never sent.
var noKind = regexp.MustCompile(`no matches for kind "([^"]+)" in (?:group "([^"]*)"|versions? \[?"(?:([^"/]+)/)?)`)

func (p *Process) ended(m message) {
	var err error
	if len(m.text) > 0 {
		err = errors.New(m.text[0])
		if match := noKind.FindStringSubmatch(m.text[0]); match != nil {
			p.Gaps.Refused(gap.UnservedKind(schema.GroupKind{Kind: match[1], Group: match[2] + match[3]}))
		}
		if strings.Contains(m.text[0], "terminal error: ") {
			err = brief.Reword(ctrlreconcile.TerminalError(err), m.text[0])
		}
	}
	if it := p.finish(m.id, loop.Entry{Verb: host.VerbError}, err); err == nil && m.n > 0 {
		it.requeue = p.actor.Poll(time.Duration(m.n), func() {})
	}
}

func (p *Process) panicked(m message) {
	p.finish(m.n, loop.Entry{Verb: host.VerbPanic, Stack: m.text[1]}, fmt.Errorf("panic: %s [recovered]", m.text[0]))
	p.send(message{kind: msgAnswer, id: m.id})
	p.inPanic = true
}

func (p *Process) overdue(limit time.Duration) (all []string) {
	for _, it := range p.running {
		all = append(all, p.Lasting(it.Passes, host.Actor+"/"+it.controller, it.namespace+"/"+it.name, limit)...)
	}
	return all
}

func (p *Process) dropReconciles() {
	for _, it := range p.running {
		it.release()
	}
	clear(p.running)
	for _, it := range p.items {
		it.requeue.Stop()
	}
}
