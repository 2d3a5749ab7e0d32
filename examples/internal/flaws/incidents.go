package flaws

import (
	"bytes"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/reconcile"
)

// Incidents are the flaws behind five reports against KubeBlocks.
var Incidents = []Flaw{
	{
		Name:     "stale-backend",
		Report:   "https://github.com/apecloud/kubeblocks/issues/7860",
		Story:    "The operator has no leave action for a backend, so it removes the pod and its claim with no decommission.",
		Manifest: "starrocks.yaml",
		Breaks:   "membership",
		spoil:    []spoiler{overlook(func(s site, in engines.Instance) bool { return !s.component(in.Name).Voting && s.surplus(in) })},
	},
	{
		Name:     "wiped-backend",
		Report:   "https://github.com/apecloud/kubeblocks/issues/7860",
		Story:    "Rebuilding in place runs no leave and no join, so the backend returns alive on an empty disk.",
		Manifest: "starrocks.yaml",
		Breaks:   "durability",
		spoil: []spoiler{
			overlook(func(s site, in engines.Instance) bool { return !s.component(in.Name).Voting && in.Rebuilding }), engineFlaw{observed: trustRebuilt}.spoil,
		},
	},
	{
		Name:     "hung-hook",
		Report:   "https://github.com/apecloud/kubeblocks/issues/7663",
		Story:    "A postStart hook waits without limit for its frontend to answer, and a pod that only waits never counts as failed.",
		Manifest: "starrocks-small.yaml",
		Breaks:   "convergence",
		spoil:    []spoiler{hooks{create: editing(addPostStart)}.spoil, waitingIsNoFailure},
	},
	{
		Name:     "queued-scale",
		Report:   "https://github.com/apecloud/kubeblocks/pull/8541",
		Story:    "A request's precondition deadline runs from its creation, so the queue uses it up, and the Cluster's phase trails its components'.",
		Manifest: "starrocks-shared-data.yaml",
		Breaks:   "convergence",
		spoil:    []spoiler{hooks{listed: countFromCreation, status: only(derivePhaseLater)}.spoil},
	},
	{
		Name:     "two-leaders",
		Report:   "https://github.com/apecloud/kubeblocks/issues/4217",
		Story:    "Only a pod's own probe changes its role label, so a leader on a dead node keeps the label beside its successor.",
		Manifest: "mysql-consensus.yaml",
		Breaks:   "one-writer",
		spoil:    []spoiler{keepLabel(func(*corev1.Pod) bool { return true })},
	},
	{
		Name:     "phantom-running",
		Report:   "https://github.com/apecloud/kubeblocks/issues/4217",
		Story:    "An instance is reported by its pod's phase, which stays Running when no container does.",
		Manifest: "mysql-consensus.yaml",
		Breaks:   "truthful-status",
		spoil:    []spoiler{hooks{listed: readyByPhase}.spoil, engineFlaw{observed: allAlive}.spoil},
	},
	{
		Name:     "blocked-drain",
		Report:   "https://github.com/apecloud/kubeblocks/issues/6599",
		Story:    "The disruption budget has neither minAvailable nor maxUnavailable, so a node drain can evict nothing.",
		Manifest: "mysql-replication.yaml",
		Breaks:   "convergence",
		spoil: []spoiler{hooks{
			create: editing(func(budget *policyv1.PodDisruptionBudget) { budget.Spec.MinAvailable = nil }),
			patch:  skipping(func(*policyv1.PodDisruptionBudget) bool { return true }),
		}.spoil},
	},
	{
		Name:     "stuck-volume",
		Report:   "https://github.com/apecloud/kubeblocks/issues/6599",
		Story:    "Volume errors are only events, which the operator does not read, and a pod that only waits never counts as failed.",
		Manifest: "mysql-replication.yaml",
		Breaks:   "truthful-status",
		spoil:    []spoiler{hooks{listed: dropEvents}.spoil, waitingIsNoFailure},
	},
}

// trustRebuilt asks nothing about data once an instance has been rebuilt.
func trustRebuilt(s site, view engines.View, err error) (engines.View, error) {
	if slices.ContainsFunc(s.Cluster.Spec.Components, func(c model.ComponentSpec) bool { return len(c.Rebuilds) > 0 }) {
		view.Problem = ""
	}
	return view, err
}

// keepLabel has some pods keep their role label until they report another role.
func keepLabel(of func(*corev1.Pod) bool) spoiler {
	return func(core *reconcile.Core) { core.Client = labelKeeper{core.Client, of} }
}

type labelKeeper struct {
	client.Client
	of func(*corev1.Pod) bool
}

func (c labelKeeper) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	data, _ := patch.Data(obj) // the core's are raw
	if pod, ok := obj.(*corev1.Pod); ok && bytes.Contains(data, []byte(`"`+model.LabelRole+`":null`)) && c.of(pod) {
		return nil
	}
	return c.Client.Patch(ctx, obj, patch, opts...)
}

// addPostStart gives a frontend's pod the shape that KubeBlocks' add-on does.
func addPostStart(pod *corev1.Pod) {
	if fe := &pod.Spec.Containers[0]; fe.Name == "fe" {
		fe.Lifecycle.PostStart = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"bash", "-c", "/scripts/fe-post-start.sh"}}}
		pod.Spec.InitContainers = []corev1.Container{{Name: "init-lorry", Image: "kubeblocks-tools"}}
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "lorry", Image: "kubeblocks-tools"}, corev1.Container{Name: "config-manager", Image: "kubeblocks-tools"})
	}
}

// waitingIsNoFailure has a container fail only by exiting, or by waiting with a message.
func waitingIsNoFailure(core *reconcile.Core) {
	core.Busy = func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.State.Waiting.Message == "" })
	}
}

func dropEvents(list client.ObjectList) {
	if events, ok := list.(*corev1.EventList); ok {
		events.Items = nil
	}
}

func countFromCreation(list client.ObjectList) {
	if requests, ok := list.(*model.OpsRequestList); ok {
		for i := range requests.Items {
			requests.Items[i].Status.QueueEndTime = &requests.Items[i].CreationTimestamp
		}
	}
}

// derivePhaseLater calls the Cluster Running a moment after its components, as a controller of its own would.
func derivePhaseLater(_ context.Context, _ client.Client, cluster *model.Cluster, next func() error) error {
	if cluster.Status.Phase == model.Running {
		cluster.Status.Phase = model.Updating
		if err := next(); err != nil {
			return err
		}
		time.Sleep(time.Second)
		cluster.Status.Phase = model.Running
	}
	return next()
}

// readyByPhase takes any pod in the phase Running for ready.
func readyByPhase(list client.ObjectList) {
	if pods, ok := list.(*corev1.PodList); ok {
		for i := range pods.Items {
			if status := &pods.Items[i].Status; status.Phase == corev1.PodRunning {
				status.Conditions, status.ContainerStatuses = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}, nil
			}
		}
	}
}

func allAlive(_ site, view engines.View, err error) (engines.View, error) {
	for i := range view.Members {
		view.Members[i].Alive = true
	}
	return view, err
}
