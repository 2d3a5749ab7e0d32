package sim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/host"
	"github.com/driftsim/driftsim/sim/internal/lockstep"
)

// A Program is an operator's own main, which runs as a process of its own in lockstep with
// the world. It has the world's time and a seed, so its runs repeat as a linked operator's do,
// whatever its version of controller-runtime. It finds the world as it would its cluster from a pod.
//
// It gets nothing of this machine's: no network, no variables, and a root folder of its own.
type Program struct {
	// Path is what [Build] has made.
	Path string
	// Args follow the program's name, and any that its container has. Env holds more variables, each as NAME=VALUE.
	Args, Env []string
	// Deployment, if set, names the operator's own among [Config.Objects]. Its pod runs on a node that no fault
	// strikes. The program gets the arguments, variables and volumes of the Container, by default the first.
	// It has only the rights of the pod's service account, if Objects has any binding.
	Deployment, Container string
	// Files are what its image would hold: for a path in there, a file or folder to copy from this machine.
	Files map[string]string
	// Output, if set, gets what each process wrote to stdout and stderr, once it has ended.
	Output io.Writer
	// Patience is the real time for which it may compute, or wait in a
	// system call, before the world ends with [ErrStuck]. The default is 20 s.
	Patience time.Duration
}

// Build compiles the main package in dir as a [Program], with the go command and in the user's
// cache. It changes nothing in dir. The first build takes minutes, since every package is compiled
// again; progress, if not nil, is told of each. Call it outside any world.
func Build(ctx context.Context, dir string, progress func(done, total int)) (*Program, error) {
	path, err := lockstep.Build(ctx, dir, progress)
	if err != nil {
		return nil, err
	}
	return &Program{Path: path}, nil
}

// EnforcesRBAC reports whether a Program has only the rights that its manifests give it.
func (w *World) EnforcesRBAC() bool {
	r, ok := w.operator.launcher.(*lockstep.Runner)
	return ok && r.Restricted()
}

// Forbidden returns the first refusal of each right that a Program has lacked, from before the callback began too.
func (w *World) Forbidden() (all []Entry) {
	if r, ok := w.operator.launcher.(*lockstep.Runner); ok {
		for _, e := range r.Forbidden {
			all = append(all, Entry(e))
		}
	}
	return all
}

// RunsOperator reports whether a pod is that of a Program's Deployment.
func (w *World) RunsOperator(pod *corev1.Pod) bool {
	return w.deployed() && pod.Spec.NodeName == ownNode.Name && strings.HasPrefix(pod.Name, w.operator.config.Program.Deployment+"-")
}

// deployed reports whether the operator has a pod.
func (w *World) deployed() bool {
	return w.operator.config.Program != nil && w.operator.config.Program.Deployment != ""
}

// ownNode runs the pod of a Program, and nothing else.
var ownNode = Node{Name: "control-plane", Taints: []corev1.Taint{{Key: "node-role.kubernetes.io/control-plane", Effect: corev1.TaintEffectNoSchedule}}}

// place returns the objects with the program's Deployment made to run one pod on its own node, which is added.
func (p *Program) place(w *World, objects []client.Object) ([]client.Object, error) {
	i := slices.IndexFunc(objects, func(obj client.Object) bool {
		kind, _ := w.client.GroupVersionKindFor(obj) // fill has asked
		return kind.Kind == "Deployment" && obj.GetName() == p.Deployment && obj.GetNamespace() == w.operator.world.Namespace
	})
	if i < 0 || w.operator.config.APIOnly {
		return nil, fmt.Errorf("Program.Deployment: Objects must have %s in the namespace %s, and the world nodes", p.Deployment, w.operator.world.Namespace)
	}
	deployment := new(appsv1.Deployment)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(objects[i])
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, deployment)
	}
	deployment.Spec.Replicas, deployment.Spec.Template.Spec.NodeName = new(int32(1)), ownNode.Name
	return slices.Concat([]client.Object{w.nodeObject(ownNode)}, objects[:i], objects[i+1:], []client.Object{deployment}), err
}

func (w *World) newRunner(program Program) (*lockstep.Runner, error) {
	if program.Path == "" {
		return nil, errors.New("sim.Config.Program: has no Path; make it with sim.Build")
	}
	r := lockstep.NewRunner(w.bubble, lockstep.Program(program), func(o *host.Operator) http.RoundTripper { return transportOf(o) })
	w.loop.Follow(r.Lead)
	return r, nil
}
