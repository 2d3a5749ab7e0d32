package host

import (
	"runtime"
	"slices"
	"strings"
)

// libraries begin the names of the functions that stand between an operator's code and the world, or above it.
var libraries = []string{
	"github.com/driftsim/driftsim/sim.", "github.com/driftsim/driftsim/sim/", "github.com/driftsim/driftsim/props.",
	"sigs.k8s.io/controller-runtime/", "k8s.io/client-go/", "k8s.io/apimachinery/", "golang.org/x/",
	"context.", "database/sql.", "internal/synctest.", "iter.", "maps.", "net/http.", "reflect.", "runtime.", "slices.", "sync.", "testing.", "testing/", "time.",
}

// withCallers returns serve, made to mark what it records with the operator's own frames.
func (o *Operator) withCallers(who caller, serve func(reply func(error))) func(reply func(error)) {
	if who.stack == nil {
		who.stack = ownStack
	}
	own := slices.DeleteFunc(who.stack(), func(frame runtime.Frame) bool {
		return slices.ContainsFunc(libraries, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) })
	})
	return func(reply func(error)) { o.Loop.From(own, func() { serve(reply) }) }
}

func ownStack() (all []runtime.Frame) {
	pcs := make([]uintptr, 128)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		all = append(all, frame)
	}
	return all
}
