package cluster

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
	"github.com/driftsim/driftsim/props/internal/plan"
	"github.com/driftsim/driftsim/props/internal/run"
)

// Take makes a request or an edit, and waits for what follows.
func (t *Target) Take(r *run.Runner, step plan.Step) (fired bool, err error) {
	switch step.Verb {
	case "set", "do":
		return t.Target.Take(r, step)
	case "cancel":
		return t.cancel()
	case "delete":
		return t.delete(r, step.Text)
	case "edit":
		fired, err = t.change(func(spec *model.ClusterSpec) { t.edit(step, spec) })
	case "revert":
		fired, err = t.change(t.revert)
	default:
		return t.submit(r, step)
	}
	if fired {
		err = r.Follow(step)
	}
	return fired, err
}

// AwaitSteady goes by the status.
func (t *Target) AwaitSteady(r *run.Runner) error {
	r.Await(run.RequestLimit, func() bool {
		return t.Gone || t.cluster.Status.ObservedGeneration == t.cluster.Generation && t.cluster.Status.Phase.Steady()
	})
	return nil
}

func (t *Target) submit(r *run.Runner, step plan.Step) (bool, error) {
	spec, aimed := requests[step.Verb](t, r, step)
	if !aimed {
		return false, nil
	}
	spec.Cluster, spec.Force = t.cluster.Name, spec.Force || step.Force
	spec.TimeoutSeconds = cmp.Or(int32(step.Timeout.Seconds()), spec.TimeoutSeconds)
	spec.PreconditionDeadlineSeconds = cmp.Or(int32(step.Deadline.Seconds()), spec.PreconditionDeadlineSeconds)
	name := t.cluster.Name + "-" + strings.ToLower(string(spec.Type)) + "-" + strconv.Itoa(r.Step)
	request := &model.OpsRequest{ObjectMeta: metav1.ObjectMeta{Namespace: t.cluster.Namespace, Name: name}, Spec: spec}
	if err := t.World.Client().Create(t.World.Context(), request); err != nil {
		return true, err
	}
	t.submitted = append(t.submitted, request)
	if step.Overlap {
		return true, r.Follow(step)
	}
	r.Await(run.RequestLimit, func() bool { return t.request(name) != nil && t.request(name).Status.Phase.Ended() })
	return true, nil
}

// cancel cancels the newest request that is still open.
func (t *Target) cancel() (bool, error) {
	for _, request := range slices.Backward(t.submitted) {
		if seen := t.request(request.Name); !request.Spec.Cancel && (seen == nil || !seen.Status.Phase.Ended()) {
			return true, t.patchSpec(request, `{"cancel":true}`)
		}
	}
	return false, nil
}

func (t *Target) patchSpec(obj client.Object, spec string) error {
	return t.World.Client().Patch(t.World.Context(), obj, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))
}

func (t *Target) delete(r *run.Runner, policy string) (bool, error) {
	if t.Terminating() {
		return false, nil
	}
	if err := t.patchSpec(t.cluster.DeepCopy(), `{"terminationPolicy":"`+policy+`"}`); err != nil {
		return false, err
	}
	err := r.Remove(t.cluster)
	t.World.Await(time.Second, func() bool { return t.cluster.DeletionTimestamp != nil || t.Gone }) // for the state to hear of it
	return true, err
}

// change edits the Cluster's spec as a user would, and reports whether that made a difference.
func (t *Target) change(edit func(*model.ClusterSpec)) (bool, error) {
	var cluster model.Cluster
	c := t.World.Client()
	if err := c.Get(t.World.Context(), client.ObjectKeyFromObject(t.cluster), &cluster); err != nil || cluster.Terminating() {
		return false, client.IgnoreNotFound(err)
	}
	before := cluster.Generation
	edit(&cluster.Spec)
	if err := c.Update(t.World.Context(), &cluster); err != nil {
		return false, err
	}
	t.World.Await(time.Second, func() bool { return t.cluster.Generation >= cluster.Generation }) // for the state to hear of it
	return cluster.Generation != before, nil
}

// edit makes each edit of a step. A new version is for every component.
func (t *Target) edit(step plan.Step, cluster *model.ClusterSpec) {
	spec, version := cluster.Component(step.Component), t.nextVersion()
	edits, _ := plan.ParseEdits(step.Text) // it has been parsed before
	for _, e := range edits {
		switch e.Field {
		case "replicas":
			spec.Replicas = int32(e.Count)
		case "cpu", "memory":
			spec.Resources.Requests = with(spec.Resources.Requests, corev1.ResourceName(e.Field), e.Amount)
			spec.Resources.Limits = with(spec.Resources.Limits, corev1.ResourceName(e.Field), e.Amount)
		case "grow":
			for i := range spec.Volumes {
				spec.Volumes[i].Size = grown(spec.Volumes[i], e.Count)
			}
		case "version":
			for i := range cluster.Components {
				cluster.Components[i].Version = cmp.Or(version, cluster.Components[i].Version)
			}
		default:
			spec.Parameters = with(spec.Parameters, e.Field, e.Value)
		}
	}
}

func with[M ~map[K]V, K comparable, V any](m M, key K, value V) M {
	if m == nil {
		m = M{}
	}
	m[key] = value
	return m
}

// revert takes back the last change, whoever made it, as far as a manifest that is applied again would.
func (t *Target) revert(cluster *model.ClusterSpec) {
	for _, was := range t.previous.DeepCopy().Spec.Components {
		spec := cluster.Component(was.Name)
		spec.Replicas, spec.OfflineInstances, spec.Resources = was.Replicas, was.OfflineInstances, was.Resources
		spec.Parameters, spec.Services, spec.Version = was.Parameters, was.Services, was.Version
	}
}

// raiseReplicas takes back an edit that no operator should carry out.
func (t *Target) raiseReplicas(r *run.Runner) (bool, error) {
	if t.Terminating() || !slices.ContainsFunc(t.cluster.Spec.Components, t.tooSmall) {
		return false, nil
	}
	r.Note("raise the replicas to what the data needs")
	return t.change(func(spec *model.ClusterSpec) {
		for i := range spec.Components {
			c := &spec.Components[i]
			c.Replicas = max(c.Replicas, int32(t.minSize(c.Name)))
		}
	})
}
