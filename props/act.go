package props

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
)

// take does the n-th step of the plan.
func (r *runner) take(n int, step Step) (err error) {
	r.note("step %d: %s", n, step)
	var fired bool
	switch v := verbNamed(step.verb); {
	case v.act != nil:
		if fired, err = v.act(r, step); fired && err == nil && v.has(own) {
			r.follow(step, r.awaitSteady)
		}
	case v.inject != nil:
		fired, err = r.inject(v, step)
	case v.edit != nil:
		if fired, err = r.change(func(spec *model.ClusterSpec) { v.edit(r, step, spec) }); fired {
			r.follow(step, r.awaitSteady)
		}
	default:
		var spec model.OpsRequestSpec
		if spec, fired = v.request(r, step); fired {
			err = r.submit(n, step, spec)
		}
	}
	if fired {
		r.count("step " + step.verb)
	} else {
		r.count("skipped " + step.verb)
	}
	return err
}

func (r *runner) submit(n int, step Step, spec model.OpsRequestSpec) error {
	spec.Cluster, spec.Force = r.cluster.Name, spec.Force || step.force
	spec.TimeoutSeconds = cmp.Or(int32(step.timeout.Seconds()), spec.TimeoutSeconds)
	spec.PreconditionDeadlineSeconds = cmp.Or(int32(step.deadline.Seconds()), spec.PreconditionDeadlineSeconds)
	name := r.cluster.Name + "-" + strings.ToLower(string(spec.Type)) + "-" + strconv.Itoa(n)
	request := &model.OpsRequest{ObjectMeta: metav1.ObjectMeta{Namespace: r.cluster.Namespace, Name: name}, Spec: spec}
	if err := r.world.Client().Create(r.world.Context(), request); err != nil {
		return err
	}
	r.submitted = append(r.submitted, request)
	r.follow(step, func() {
		r.await(requestLimit, func() bool { return r.request(name) != nil && r.request(name).Status.Phase.Ended() })
	})
	return nil
}

// follow waits until it is time for the next step.
func (r *runner) follow(step Step, awaitEnd func()) {
	switch {
	case !step.overlap:
		awaitEnd()
	case step.next > 0:
		r.advance(step.next)
	}
}

// cancel cancels the newest request that is still open.
func (r *runner) cancel(Step) (bool, error) {
	for _, request := range slices.Backward(r.submitted) {
		if seen := r.request(request.Name); !request.Spec.Cancel && (seen == nil || !seen.Status.Phase.Ended()) {
			return true, r.world.Client().Patch(r.world.Context(), request, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"cancel":true}}`)))
		}
	}
	return false, nil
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
	if r.terminating() {
		return false, nil
	}
	// A refused write is no finding: only an acknowledged one must last.
	return r.world.Write(r.subject.GetNamespace(), r.databaseName()) == nil, nil
}

func (r *runner) idle(s Step) (bool, error) {
	r.advance(s.duration)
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
	return true, client.IgnoreNotFound(r.world.Client().Delete(r.world.Context(), pod))
}

func (r *runner) delete(s Step) (bool, error) {
	if r.terminating() {
		return false, nil
	}
	c, cluster := r.world.Client(), bare(r.cluster)
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"terminationPolicy":"`+s.policy+`"}}`))
	if err := c.Patch(r.world.Context(), cluster, patch); err != nil {
		return false, err
	}
	err := c.Delete(r.world.Context(), cluster)
	r.world.Await(time.Second, func() bool { return r.cluster.DeletionTimestamp != nil || r.gone }) // for the judge to hear of it
	return true, err
}
