package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/sim/internal/bubble"
	"github.com/driftsim/driftsim/sim/internal/certs"
	"github.com/driftsim/driftsim/sim/internal/clients"
	"github.com/driftsim/driftsim/sim/internal/gap"
	"github.com/driftsim/driftsim/sim/internal/heartbeat"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
	"github.com/driftsim/driftsim/sim/internal/workloads"
)

// Config describes a world. The zero Config is a small cluster with no operator.
type Config struct {
	// Seed decides every order, delay and generated name.
	Seed uint64
	// Scheme holds the Go types of the custom resources. The default is client-go's.
	Scheme *runtime.Scheme
	// CRDs serve the custom resources, with their schemas and subresources: over HTTP at
	// each version, and else at the storage version. See [LoadCRDs]. A kind needs no Go type in Scheme.
	CRDs []*apiextensionsv1.CustomResourceDefinition

	// Operator is what a main function does between NewManager and Start,
	// typically a call to SetupWithManager.
	Operator func(manager.Manager) error
	// Program is the operator's own main, in place of Operator. See [Build].
	Program *Program
	// Command is any binary in place of Operator, in real time.
	Command *Command
	// Manager holds the operator's manager options. The world honours those of the
	// cache, the client and the controllers, and turns off leader election and the servers.
	Manager manager.Options
	// OperatorNamespace is where the operator's own pod would run, and so where
	// the short names that it dials resolve. The default is "default".
	OperatorNamespace string
	// Requests lists the request types of the operator's controllers, other than
	// reconcile.Request, types.NamespacedName and string.
	Requests []RequestType
	// NoParking is for an operator that holds a mutex across a call or a sleep. Its calls are
	// served at once, and its reconciles and event handlers run one at a time, unless one takes
	// five minutes. So fewer races are found. Goroutines that wake at one instant call in any order.
	NoParking bool
	// Callers fills in [Entry.Callers], at the cost of a stack trace for each write.
	Callers bool
	// Engines are the databases that pods may turn out to run.
	Engines []engines.Model

	// ServerVersion is the release of Kubernetes that the API claims, from "1.16" to the default, "1.35".
	// Clients over HTTP get the beta kinds that it served. The cluster behaves as the newest does.
	ServerVersion string
	// CertManager installs that: it issues the Secrets of Certificates, and injects their authorities.
	CertManager bool

	// Objects exist before the operator starts. Their namespaces are made up; one with none is in "default".
	// Each displaces a default object of its kind and name, such as the StorageClass "standard".
	Objects []client.Object
	// Nodes defaults to [DefaultNodes].
	Nodes []Node
	// APIOnly leaves out the nodes and Kubernetes' own controllers, as envtest does.
	APIOnly bool
}

// Run makes a world, starts its operator, calls drive, and then ends the world.
// It returns drive's error, or what went wrong with the world; in that case drive
// ends at its next wait. Panics and t.Fatal in drive behave as in any test.
//
// Run works in a test or a plain program, and many may run in parallel.
func Run(config Config, drive func(*World) error) error {
	return RunContext(context.Background(), config, drive)
}

// RunContext is [Run], but returns promptly when ctx ends, with an error that wraps
// its cause. ctx must be made outside any world, and so has the real clock. A world that
// will not end is abandoned with its goroutines alive; the error then wraps [ErrStuck] too.
func RunContext(ctx context.Context, config Config, drive func(*World) error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("the world was not begun: %w", context.Cause(ctx))
	}
	// Not variables: a stuck world is abandoned with its goroutines still alive.
	failures := make(chan error, 3)
	today := time.Now().Truncate(time.Second)
	broken := bubble.Run(ctx, func(b *bubble.Bubble) {
		if config.Command != nil { // it compares the world's timestamps with its own clock
			time.Sleep(time.Until(today))
		}
		report := func(err error) {
			if err != nil && !b.Interrupted() {
				failures <- err
			}
		}
		w := newWorld(b, config)
		defer b.Rescue(w.wakeAll)()
		defer func() {
			w.end()
			b.Tolerate(w.tolerance(drive))
		}()
		failed := w.loop.Run(func() {
			b.Drive()
			if err := w.start(config); err != nil {
				report(presentable(err))
			} else if w.ctx.Err() == nil { // or else the operator has ended the world as it started
				report(drive(w))
			}
		})
		report(presentable(failed))
		report(presentable(w.operator.panicked()))
	})
	cancelled := ctx.Err() != nil && errors.Is(broken, context.Cause(ctx))
	if cancelled || len(failures) == 0 {
		return presentable(broken)
	}
	return <-failures // the first is the cause: a failed world also leaks, for one
}

func newWorld(b *bubble.Bubble, config Config) *World {
	l := loop.New(b, config.Seed)
	if config.CertManager {
		config.CRDs = append(certs.CRDs(), config.CRDs...)
	}
	s := store.New(store.NewKinds(cmp.Or(config.Scheme, clientgoscheme.Scheme), config.CRDs), l.Actor("apiserver").Rand)
	if config.Program != nil {
		s.RepeatUIDs() // nothing outlives its process, and a map that is keyed by them must have one order
	}
	w := &World{bubble: b, loop: l, store: s, cluster: kube.New(l, s), refusals: map[string]int{}}
	w.heartbeats = heartbeat.New(l)
	w.gaps, w.operatorMade, w.scheduled = new(gap.Log), map[types.UID]bool{}, map[types.UID]bool{}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	w.api = clients.API{Store: s, Gate: w.demanding(w.gateOf(user))}
	w.client = w.api.Client()
	s.Subscribe(w.record)
	w.kubelet = kubelet.New(w.cluster)
	w.kubelet.Gaps, w.kubelet.StoodIn = w.gaps, w.podStoodIn
	if !config.APIOnly {
		w.cluster.StartControllers()
		workloads.Start(w.cluster)
		w.kubelet.Start()
	}
	if config.CertManager {
		certs.Start(l, s, w.gaps)
	}
	for i, model := range config.Engines {
		w.kubelet.Simulations = append(w.kubelet.Simulations, model(engineWorld{w, l.Actor("database/" + strconv.Itoa(i))}))
	}
	w.operator = newSupervisor(host.World{Loop: l, Store: s, Cluster: w.cluster, Kubelet: w.kubelet, Gaps: w.gaps, Life: w.ctx, Go: b.Go}, config)
	return w
}

// start fills the world and starts its operator. It may park.
func (w *World) start(config Config) error {
	if err := cmp.Or(w.claimVersion(config.ServerVersion), w.fill(config)); err != nil {
		return fmt.Errorf("sim.Config: %w", err)
	}
	w.client = w.admitting(w.client)
	launcher, err := w.newLauncher(config)
	if err != nil {
		return err
	}
	w.operator.launcher = launcher
	// On a goroutine of its own, so that those which it starts are not taken for the driver's.
	result := make(chan error, 1)
	<-w.bubble.Go(func() { result <- launcher.Start(w.operator.newProcess()) })
	if len(result) == 0 {
		w.bubble.Abort() // Run raises its panic again
	}
	err = <-result
	if errors.Is(err, ErrExited) {
		return fmt.Errorf("start the operator: %v", err) //nolint:errorlint // One that never ran is bad input, and no ErrExited.
	}
	return err
}

func (w *World) claimVersion(text string) error {
	if text == "" {
		return nil
	}
	v, err := version.ParseGeneric(text)
	if err != nil || v.Major() != 1 || v.Minor() < store.OldestMinor || v.Minor() > store.LatestMinor {
		return fmt.Errorf("ServerVersion %q: want one from 1.%d to 1.%d", text, store.OldestMinor, store.LatestMinor)
	}
	w.store.Minor = int(v.Minor())
	return nil
}

// wakeAll fails every call and wait, so that whoever holds a mutex across one lets go.
func (w *World) wakeAll() {
	w.cancel()
	w.loop.End()
}

func (w *World) end() {
	w.cancel()
	w.loop.Do(user, w.operator.launcher.Kill)
	if w.server != nil {
		_ = w.server.Close() // whoever needs the error calls Close
	}
	w.operator.stop()
}
