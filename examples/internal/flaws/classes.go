package flaws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/model"
)

// classes has one flaw for each mechanism that recurs in public reports. Each
// follows the cause in its report, on the nearest engine that is modelled.
var classes = []Flaw{
	{ // a pod removed with no safe leave
		Name:     "undropped-follower",
		Report:   "https://github.com/StarRocks/starrocks-kubernetes-operator/issues/789",
		Story:    "Scaling in removes a frontend and never drops it, so it stays a voter.",
		Manifest: "starrocks-ha.yaml",
		Breaks:   "membership",
		spoil:    []spoiler{overlook(func(s site, in engines.Instance) bool { return s.component(in.Name).Voting && s.surplus(in) })},
	},
	{ // the result of a join or a leave misread
		Name:     "silence-as-absence",
		Report:   "https://github.com/apecloud/kubeblocks-addons/issues/3095",
		Story:    "The empty answer of a query that failed is read as proof that a member has left.",
		Manifest: "mysql-consensus.yaml",
		Breaks:   "membership",
		spoil:    []spoiler{engineFlaw{observed: ignoreFailure}.spoil},
	},
	{ // the wrong member chosen
		Name:     "text-order",
		Report:   "https://github.com/StarRocks/starrocks-kubernetes-operator/issues/713",
		Story:    "The last compute node is found by sorting names as text, so past ten the wrong one is dropped and the right one stays registered.",
		Manifest: "starrocks-shared-data.yaml",
		Breaks:   "membership",
		spoil: []spoiler{
			engineFlaw{leaver: lastAsText}.spoil,
			overlook(func(s site, in engines.Instance) bool { return in.Leaving && lastAsText(s, in.Name) != in.Name }),
		},
	},
	{ // the same name with another disk
		Name:     "empty-bootstrap",
		Report:   "https://github.com/mariadb-operator/mariadb-operator/pull/1816",
		Story:    "The first member may always found the group, so with an empty disk it founds another.",
		Manifest: "mysql-consensus.yaml",
		Breaks:   "one-writer",
		spoil:    []spoiler{engineFlaw{container: firstAlwaysFounds}.spoil},
	},
	{ // a role label that drifts
		Name:     "sticky-label",
		Report:   "https://github.com/apecloud/kubeblocks-addons/pull/2767",
		Story:    "The role probe fails on a server that does not replicate, and a failed probe leaves the label, so a former primary keeps it.",
		Manifest: "mysql-replication.yaml",
		Breaks:   "one-writer",
		spoil:    []spoiler{engineFlaw{observed: probeNeedsReplication}.spoil, keepLabel(running)},
	},
	{ // no fencing
		Name:     "unfenced-primary",
		Report:   "https://github.com/cloudnative-pg/cloudnative-pg/issues/7407",
		Story:    "Nothing stops a primary that is cut off from committing by itself, so a failover makes two.",
		Manifest: "mysql-replication.yaml",
		Breaks:   "one-writer",
		spoil:    []spoiler{engineFlaw{container: allowFallBack}.spoil},
	},
	{ // a wait that cannot end
		Name:     "stuck-revert",
		Report:   "https://github.com/pingcap/tidb-operator/issues/4946",
		Story:    "A rollout waits for the very pod that it must replace, so the revert of an unschedulable size never arrives.",
		Manifest: "starrocks-shared-data.yaml",
		Breaks:   "convergence",
		spoil:    []spoiler{hooks{remove: only(waitForScheduling)}.spoil},
	},
	{ // operations that overlap
		Name:     "owed-leave",
		Report:   "https://github.com/apecloud/kubeblocks/issues/9047",
		Story:    "An instance that is leaving never gets its pod back, so a Stop in the middle leaves it owing a leave that it cannot make.",
		Manifest: "starrocks.yaml",
		Breaks:   "convergence",
		spoil:    []spoiler{hooks{create: only(skipLeavers)}.spoil},
	},
	{ // progress lost in a crash
		Name:     "lost-resize",
		Report:   "https://github.com/rabbitmq/cluster-operator/issues/782",
		Story:    "The need to grow a claim is judged from a record that is written first, so a failure in between loses it.",
		Manifest: "mysql-replication.yaml",
		Breaks:   "convergence",
		spoil:    []spoiler{hooks{update: only(recordThenResize)}.spoil},
	},
	{ // a rollout that ignores the engine's state
		Name:     "hasty-roll",
		Report:   "https://github.com/StarRocks/starrocks-kubernetes-operator/issues/416",
		Story:    "A rollout takes the next backend down as soon as the last is ready, though it has not caught up.",
		Manifest: "starrocks-ha.yaml",
		Breaks:   "availability",
		spoil:    []spoiler{engineFlaw{checkStop: func(error) error { return nil }}.spoil},
	},
	{ // false success
		Name:     "early-success",
		Report:   "https://github.com/apecloud/kubeblocks/issues/813",
		Story:    "A request is judged by a healthy status from before its own change.",
		Manifest: "mysql-consensus.yaml",
		Breaks:   "truthful-status",
		spoil:    []spoiler{hooks{update: only(trustOldStatus)}.spoil},
	},
	{ // Kubernetes' own behaviour not handled
		Name:     "expansion-aborts",
		Report:   "https://github.com/apecloud/kubeblocks/issues/9604",
		Story:    "A claim that cannot grow aborts each reconcile, so a deleted pod is not made again.",
		Manifest: "mysql-replication.yaml",
		Breaks:   "convergence",
		spoil:    []spoiler{hooks{update: only(failOnRefusal)}.spoil},
	},
}

func ignoreFailure(s site, view engines.View, err error) (engines.View, error) {
	if s.Cluster.Status.ClusterID != "" && slices.ContainsFunc(s.Instances, s.surplus) {
		return view, nil
	}
	return view, err
}

func lastAsText(s site, instance string) string {
	var names []string
	for _, in := range s.Instances {
		if in.Component == s.Instance(instance).Component {
			names = append(names, in.Name)
		}
	}
	if instance == names[len(names)-1] && !s.component(instance).Voting {
		return slices.Max(names)
	}
	return instance
}

func firstAlwaysFounds(c engines.Component, launch engines.Launch, container *corev1.Container) {
	for i, arg := range container.Args {
		if strings.HasSuffix(launch.Instance, "-0") {
			container.Args[i] = strings.ReplaceAll(arg, engines.Start, c.Founding)
		}
	}
}

func running(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
}

func probeNeedsReplication(_ site, view engines.View, err error) (engines.View, error) {
	for _, m := range view.Members {
		if !m.Alive {
			delete(view.Roles, m.Instance)
		}
	}
	return view, err
}

// allowFallBack leaves the timeout at its default of ten seconds.
func allowFallBack(_ engines.Component, _ engines.Launch, container *corev1.Container) {
	container.Args = slices.DeleteFunc(container.Args, func(arg string) bool { return strings.Contains(arg, "source-timeout") })
}

func clusterOf(ctx context.Context, c client.Client, pod *corev1.Pod) (*model.Cluster, error) {
	cluster := new(model.Cluster)
	return cluster, c.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[model.LabelCluster]}, cluster)
}

func waitForScheduling(ctx context.Context, c client.Client, pod *corev1.Pod, next func() error) error {
	cluster, err := clusterOf(ctx, c, pod)
	if spec, _ := cluster.ParseInstance(pod.Name); err == nil && pod.Spec.NodeName == "" && wanted(cluster, pod.Name) && !spec.Stop && !cluster.Terminating() {
		return nil
	}
	return next()
}

func skipLeavers(ctx context.Context, c client.Client, pod *corev1.Pod, next func() error) error {
	var claim corev1.PersistentVolumeClaim
	if c.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: engines.DataVolume + "-" + pod.Name}, &claim) == nil && claim.Annotations["driftsim.dev/leaving"] != "" {
		return fmt.Errorf("%s owes a leave, and has no pod to run it in", pod.Name)
	}
	return next()
}

func recordThenResize(ctx context.Context, c client.Client, claim *corev1.PersistentVolumeClaim, next func() error) error {
	const record = "example.com/size"
	size := claim.Spec.Resources.Requests.Storage().String()
	if claim.Annotations[record] == size {
		return nil
	}
	recorded := claim.DeepCopy()
	if err := c.Patch(ctx, recorded, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, record, size))); err != nil {
		return err
	}
	claim.ObjectMeta = recorded.ObjectMeta
	return next()
}

func trustOldStatus(_ context.Context, _ client.Client, cluster *model.Cluster, next func() error) error {
	err := next()
	cluster.Status.ObservedGeneration = cluster.Generation
	return err
}

func failOnRefusal(_ context.Context, _ client.Client, _ *corev1.PersistentVolumeClaim, next func() error) error {
	err := next()
	if apierrors.IsForbidden(err) {
		return errors.New(err.Error()) // an error like any other
	}
	return err
}
