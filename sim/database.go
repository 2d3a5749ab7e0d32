package sim

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/kubelet"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/sqlconn"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// Connector returns an operator's way to the simulated databases, by Service
// name, pod DNS name or pod IP. A name with no namespace resolves in
// [Config.OperatorNamespace]. mgr is the manager given to [Config.Operator].
func Connector(mgr manager.Manager) engines.Connector {
	o := hosted(mgr)
	return sqlconn.Network{Loop: o.Loop, Gaps: o.Gaps, Dial: dialFrom(o), Call: o.Call}.Connector
}

// Exec returns an operator's way to run a command in a simulated pod. An empty
// namespace is [Config.OperatorNamespace].
func Exec(mgr manager.Manager) engines.Exec {
	o := hosted(mgr)
	return func(ctx context.Context, namespace, pod, container string, command ...string) (string, error) {
		output := make(chan string, 1)
		err := o.Call(ctx, "exec "+pod, true, func(reply func(error)) {
			o.Loop.Record(loop.Entry{Verb: VerbExec, Subject: pod, Detail: strings.Join(command, " ")})
			if !o.Kubelet.Exec(client.ObjectKey{Namespace: cmp.Or(namespace, o.Namespace), Name: pod}, container, command, func(out string, err error) {
				output <- out
				reply(err)
			}) {
				reply(fmt.Errorf("unable to upgrade connection: container not found (%q)", container))
			}
		})
		if len(output) == 0 {
			return "", err
		}
		return <-output, err
	}
}

// dialFrom resolves short names in the operator's own namespace, as its pod's resolv.conf would.
func dialFrom(o *host.Operator) func(string, string, int) (kubelet.Endpoint, error) {
	return func(_, host string, port int) (kubelet.Endpoint, error) {
		return o.Kubelet.Dial(o.Namespace, host, port)
	}
}

func hosted(mgr manager.Manager) *host.Operator {
	m, ok := mgr.(interface{ Hosted() *host.Operator })
	if !ok {
		panic(fmt.Sprintf("sim: want the manager given to Config.Operator, got a %T", mgr))
	}
	return m.Hosted()
}

// Connector returns the callback's own way to the databases. Time may pass during a statement.
func (w *World) Connector() engines.Connector {
	return sqlconn.Network{Loop: w.loop, Dial: w.kubelet.Dial, Call: w.park}.Connector
}

func (w *World) park(ctx context.Context, key string, _ bool, serve func(reply func(error))) error {
	return w.loop.Call(ctx, user, key, serve)
}

// Database returns the ground truth about the database of that [model.Database.Name].
// It is empty until one of its pods has started.
func (w *World) Database(namespace, name string) (d model.Database) {
	w.loop.Do(user, func() { _, d = w.find(namespace, name) })
	return d
}

// Write adds rows to a database as a client would. The first Write creates a
// replicated table and, if the engine can, one with a single copy spread over every member.
func (w *World) Write(namespace, name string) (err error) {
	w.loop.Do(user, func() {
		if simulation, _ := w.find(namespace, name); simulation != nil {
			err = simulation.Write(namespace, name)
		} else {
			err = fmt.Errorf("no pod has started a database %s/%s that a model in Config.Engines recognises", namespace, name)
		}
	})
	return err
}

// Read reads back each table that [World.Write] created.
func (w *World) Read(namespace, name string) (reads []model.Read) {
	w.loop.Do(user, func() {
		if simulation, _ := w.find(namespace, name); simulation != nil {
			reads = simulation.Read(namespace, name)
		}
	})
	return reads
}

// Show returns what a person at the database's own client would see of its
// members. It is empty unless the model is an [engines.Console], and changes nothing.
func (w *World) Show(namespace, name string) (answers []model.Answer) {
	w.loop.Do(user, func() {
		simulation, _ := w.find(namespace, name)
		if console, ok := simulation.(engines.Console); ok {
			answers = console.Show(namespace, name)
		}
	})
	return answers
}

func (w *World) find(namespace, name string) (engines.Simulation, model.Database) {
	for _, simulation := range w.kubelet.Simulations {
		for _, d := range simulation.Databases() {
			if d.Namespace == namespace && d.Name == name {
				return simulation, d
			}
		}
	}
	return nil, model.Database{}
}

// engineWorld implements [engines.World].
type engineWorld struct {
	world *World
	actor *loop.Actor
}

func (e engineWorld) After(d time.Duration, f func()) func() { return e.actor.After(d, f).Stop }
func (e engineWorld) Rand() *rand.Rand                       { return e.actor.Rand }

func (e engineWorld) Dial(namespace, host string, port int) (engines.Process, error) {
	endpoint, err := e.world.kubelet.Dial(namespace, host, port)
	return endpoint.Process, err
}

func (e engineWorld) Services(namespace string) []*corev1.Service {
	return store.All[*corev1.Service](e.world.store, namespace)
}

func (e engineWorld) Owner(pod *corev1.Pod) (name string) {
	const deepest = 10 // references may form a cycle
	var obj client.Object = pod
	for range deepest {
		owners := obj.GetOwnerReferences()
		if len(owners) == 0 {
			break
		}
		owner := cmp.Or(metav1.GetControllerOfNoCopy(obj), &owners[0])
		name = owner.Name
		kind, err := e.world.store.Named(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
		if err != nil {
			break
		}
		obj, err = e.world.store.Get(kind, client.ObjectKey{Namespace: pod.Namespace, Name: name})
		if err != nil {
			break
		}
	}
	return name
}

func (e engineWorld) Changed(subject, what string) {
	e.world.loop.RecordChange(loop.Entry{Verb: VerbDatabase, Subject: subject, Detail: what})
}
