package lockstep

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// watches carry the faults of the cache, which is the program's own. A watch that
// has missed something ends, and cannot be resumed, so that its informer lists again.
type watches struct {
	open []*watch
	// behind has the kinds that have been listed from the past, and is true while the present is kept from them.
	behind map[string]bool
	// expired counts the watches of each path that must be refused once.
	expired map[string]int
}

type watch struct {
	call   *call
	kind   string
	missed bool
}

func newWatches() watches { return watches{behind: map[string]bool{}, expired: map[string]int{}} }

func (p *Process) openWatch(ctx context.Context, kind string, serve func() error) error {
	c := ctx.Value(callKey{}).(*call)
	if p.expired[c.path] > 0 {
		p.expired[c.path]--
		return apierrors.NewResourceExpired("too old resource version")
	}
	c.watch = &watch{call: c, kind: kind}
	p.open = append(slices.DeleteFunc(p.open, func(w *watch) bool { return p.calls[w.call.id] == nil }), c.watch)
	return serve()
}

// withholds reports whether a watch's next events must be dropped.
func (p *Process) withholds(w *watch) bool {
	if w == nil {
		return false
	}
	w.missed = w.missed || p.Faults.Frozen[w.kind] > 0 || p.behind[w.kind]
	return w.missed
}

func (p *Process) thaw(kind string) {
	if p.Faults.Frozen[kind] > 0 || p.behind[kind] {
		return
	}
	for _, w := range p.open {
		if w.kind == kind && w.missed && p.calls[w.call.id] != nil {
			p.expired[w.call.path]++
			p.send(message{kind: msgEnd, id: w.call.id})
			p.hangUp(w.call.id)
		}
	}
}

// missedBy returns the writes that the first list of a kind is to lack, as from an API server that is behind.
func (p *Process) missedBy(k *store.Kind) []store.Change {
	missed := p.Missed(k)
	if stillBehind, listed := p.behind[k.Kind]; len(missed) == 0 || listed && !stillBehind {
		return nil
	}
	p.behind[k.Kind] = true
	host.CatchUp(p.Loop.Actor("behind/"+k.Kind), func() {
		p.behind[k.Kind] = false
		p.thaw(k.Kind)
	})
	return missed
}
