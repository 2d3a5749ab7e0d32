package sim

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftsim/driftsim/sim/internal/admission"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/loop"
)

// A RequestType lets a world host controllers whose requests are of a type of the operator's own.
type RequestType struct{ adopt host.RequestType }

// RequestsOf returns the [RequestType] of R, for [Config.Requests]. Requests are
// ordered by how they print, so R should hold no pointer.
func RequestsOf[R comparable]() RequestType { return RequestType{host.Requests[R]} }

// A launcher runs an operator's processes, one at a time.
type launcher interface {
	// Start may park.
	Start(*host.Operator) error
	// Kill ends what there is of the present one outside the world. It must not park.
	Kill()
}

// linked calls the set-up function for each process.
type linked struct{ config *Config }

func (l linked) Start(o *host.Operator) error { return o.Start(l.config.Operator, l.config.Manager) }
func (linked) Kill()                          {}

type noOperator struct{}

func (noOperator) Start(*host.Operator) error { return nil }
func (noOperator) Kill()                      {}

func (w *World) newLauncher(config Config) (launcher, error) {
	switch {
	case config.Program != nil && (config.Operator != nil || config.Command != nil):
		return nil, errors.New("sim.Config.Program: can have no Operator or Command beside it")
	case config.Program != nil:
		return w.newRunner(*config.Program)
	case config.Command != nil:
		return w.newCommand(config)
	case config.Operator != nil:
		return linked{&config}, nil
	}
	return noOperator{}, nil
}

// A supervisor keeps the operator running, as its Deployment would.
type supervisor struct {
	world     host.World
	config    Config
	processes []*host.Operator // the last may be alive
	held      int              // the faults that keep it down
	restart   *loop.Timer
	launcher  launcher
}

func newSupervisor(world host.World, config Config) *supervisor {
	s := &supervisor{world: world, config: config, launcher: noOperator{}}
	s.world.Faults = &host.Faults{Crashed: s.crash, Frozen: map[string]int{}}
	s.world.Webhooks = admission.New(world.Loop, world.Store)
	s.world.Namespace, s.world.NoParking = cmp.Or(config.OperatorNamespace, metav1.NamespaceDefault), config.NoParking
	s.world.Turns = host.NewTurns(world.Loop)
	s.world.Callers = config.Callers
	for _, t := range config.Requests {
		s.world.RequestTypes = append(s.world.RequestTypes, t.adopt)
	}
	return s
}

func (s *supervisor) newProcess() *host.Operator {
	s.processes = append(s.processes, host.New(s.world))
	return s.current()
}

func (s *supervisor) current() *host.Operator { return s.processes[len(s.processes)-1] }

func (s *supervisor) crash() {
	s.hold()()
}

// hold ends the process, and starts none until release is called.
func (s *supervisor) hold() (release func()) {
	s.held++
	s.restart.Stop()
	s.current().Kill()
	s.launcher.Kill()
	return func() {
		if s.held--; s.held > 0 {
			return
		}
		actor := s.world.Loop.Actor("supervisor")
		s.restart = actor.After(actor.Between(time.Second, 10*time.Second), func() {
			process := s.newProcess()
			s.world.Go(func() {
				if err := s.launcher.Start(process); err != nil {
					process.Fail(err)
				}
			})
		})
	}
}

func (s *supervisor) panicked() error {
	for _, process := range s.processes {
		if process.Panic != nil {
			return fmt.Errorf("%w: %w", ErrPanic, process.Panic)
		}
	}
	return nil
}

// restless is [ErrRestless], with the reconciles that are to blame for never returning.
func (s *supervisor) restless() error {
	if overdue := s.current().Overdue(settleLimit / 2); len(overdue) > 0 {
		return fmt.Errorf("%s, so %w", strings.Join(overdue, "; "), ErrRestless)
	}
	return ErrRestless
}

func (s *supervisor) stop() {
	for _, process := range s.processes {
		process.Stop()
	}
}
