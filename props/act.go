package props

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
)

// take does the n-th step of the plan.
func (r *runner) take(n int, step Step) (err error) {
	r.note("step %d: %s", n, step)
	fired := false
	if v := verbNamed(step.verb); v.act != nil {
		fired, err = v.act(r, step)
	} else if spec, ok := v.request(r, step); ok {
		fired, err = true, r.submit(n, step, spec)
	}
	if fired {
		r.count("step " + step.verb)
	} else {
		r.count("skipped " + step.verb)
	}
	return err
}

func (r *runner) submit(n int, step Step, spec model.OpsRequestSpec) error {
	spec.Cluster, spec.Force = r.cluster.Name, step.force
	name := r.cluster.Name + "-" + strings.ToLower(string(spec.Type)) + "-" + strconv.Itoa(n)
	request := &model.OpsRequest{ObjectMeta: metav1.ObjectMeta{Namespace: r.cluster.Namespace, Name: name}, Spec: spec}
	if err := r.world.Client().Create(r.world.Context(), request); err != nil {
		return err
	}
	switch {
	case !step.overlap:
		r.world.Await(requestLimit, func() bool { return r.request(name) != nil && r.request(name).Status.Phase.Ended() })
	case step.next > 0:
		r.world.Advance(step.next)
	}
	return nil
}

// pick returns the name at index, counting round. With no leader among them, that is the first.
func (r *runner) pick(names []string, index int) (string, bool) {
	if len(names) == 0 {
		return "", false
	}
	if index == leader {
		index = max(0, slices.IndexFunc(names, func(name string) bool { return r.database.Member(name).Writable }))
	}
	return names[index%len(names)], true
}

func (r *runner) write(Step) (bool, error) {
	// A refused write is no finding: only an acknowledged one must last.
	return r.world.Write(r.cluster.Namespace, r.cluster.Name) == nil, nil
}

func (r *runner) idle(s Step) (bool, error) {
	r.world.Advance(s.duration)
	return true, nil
}

// victim returns the pod that a fault is aimed at, or nil.
func (r *runner) victim(s Step) *corev1.Pod {
	name, _ := r.pick(r.podsOf(s.component), s.index)
	return r.pods[name]
}

func (r *runner) kill(s Step) (bool, error) {
	pod := r.victim(s)
	if pod == nil {
		return false, nil
	}
	r.fault(s.verb, pod.Name)
	return true, client.IgnoreNotFound(r.world.Client().Delete(r.world.Context(), pod))
}

func (r *runner) crash(s Step) (bool, error) {
	pod := r.victim(s)
	if pod == nil || r.world.CrashPod(pod.Namespace, pod.Name) != nil {
		return false, nil // nothing runs there
	}
	r.fault(s.verb, pod.Name)
	return true, nil
}
