package sim

import (
	"errors"

	"github.com/driftsim/driftsim/sim/internal/brief"
	"github.com/driftsim/driftsim/sim/internal/bubble"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/uid"
)

// Errors that [Run] and [World.Settle] may wrap.
var (
	// ErrSpin means that the operator's calls kept causing each other, so that no time could pass.
	ErrSpin = loop.ErrSpin
	// ErrLeak means that goroutines outlived the world: one that the callback started, or
	// five from one go statement for each process of the operator. It joins an error for each statement.
	ErrLeak = bubble.ErrLeak
	// ErrStuck means that a goroutine waited for something that the world cannot
	// see, such as a socket, for some seconds of real time.
	ErrStuck = bubble.ErrStuck
	// ErrMutex comes with ErrStuck, and within a fraction of a second, if that was a mutex. See [Config.NoParking].
	ErrMutex = bubble.ErrMutex
	// ErrPanic means that the operator panicked. After a panic in a reconcile or a
	// webhook the world goes on, as a manager would.
	ErrPanic = host.ErrPanic
	// ErrExited means that the process of a [Program] or a [Command] ended of its own accord. The error has the end of its output.
	ErrExited = host.ErrExited
	// ErrForbidden means that a [Program] exited as it started, once its RBAC had refused it something.
	ErrForbidden = host.ErrForbidden
	// ErrFailing means that nothing changes any more, and a reconcile still returns an error.
	ErrFailing = errors.New("the operator keeps failing")
	// ErrRestless means that the world did not come to rest.
	ErrRestless = errors.New("the world does not come to rest")
)

// presentable returns err with a text that fits on a screen and is the same in each run of a seed.
func presentable(err error) error {
	if err == nil {
		return nil
	}
	return brief.Reword(err, brief.Text(uid.Canonical(err.Error())))
}
