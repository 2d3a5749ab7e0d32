// Package workloads is the controllers of StatefulSets, Deployments,
// ReplicaSets, DaemonSets, Jobs, CronJobs and namespaces, as of Kubernetes 1.34. Each is a callback in
// the event loop that reads the store itself, so none acts on a stale view.
package workloads

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/store"
)

type controllers struct {
	statefulSets *controller[*appsv1.StatefulSet]
	deployments  *controller[*appsv1.Deployment]
	replicaSets  *controller[*appsv1.ReplicaSet]
	jobs         *controller[*batchv1.Job]
	cronJobs     *controller[*batchv1.CronJob]
	daemonSets   *controller[*appsv1.DaemonSet]
	jobPods      *controller[*corev1.Pod]
	namespaces   *controller[*corev1.Namespace]
}

// Start starts the controllers with the first object that needs one, so that a
// world without any pays next to nothing.
func Start(cluster *kube.Cluster) {
	var all *controllers
	cluster.Store.Subscribe(func(change store.Change) {
		if all == nil && needsController(change.New) {
			all = newControllers(cluster)
		}
		if all != nil {
			all.observe(change)
		}
	})
}

func needsController(obj client.Object) bool {
	switch obj := obj.(type) {
	case *appsv1.StatefulSet, *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.DaemonSet, *batchv1.Job, *batchv1.CronJob:
		return true
	case *corev1.Namespace:
		return obj.DeletionTimestamp != nil
	}
	return false
}

func newControllers(cluster *kube.Cluster) *controllers {
	hashes, streaks, alarms := hashes{}, streaks{}, alarms{}
	return &controllers{
		statefulSets: newController(cluster, "statefulset-controller", func(t turn[*appsv1.StatefulSet]) { syncStatefulSet(t, hashes) }),
		deployments:  newController(cluster, "deployment-controller", func(t turn[*appsv1.Deployment]) { syncDeployment(t, hashes) }),
		replicaSets:  newController(cluster, "replicaset-controller", syncReplicaSet),
		jobs:         newController(cluster, "job-controller", func(t turn[*batchv1.Job]) { syncJob(t, streaks) }),
		cronJobs:     newController(cluster, "cronjob-controller", func(t turn[*batchv1.CronJob]) { syncCronJob(t, alarms) }),
		daemonSets:   newController(cluster, "daemonset-controller", func(t turn[*appsv1.DaemonSet]) { syncDaemonSet(t, hashes) }),
		jobPods:      newController(cluster, "job-controller", syncJobPod),
		namespaces:   newController(cluster, "namespace-controller", syncNamespace),
	}
}

func (c *controllers) observe(change store.Change) {
	switch obj := change.Object().(type) {
	case *appsv1.StatefulSet:
		c.statefulSets.wake(obj)
	case *appsv1.ControllerRevision:
		c.statefulSets.wakeOwners(change)
	case *corev1.PersistentVolumeClaim:
		if change.New == nil {
			c.statefulSets.wakeAll(obj.Namespace)
		}
	case *appsv1.Deployment:
		c.deployments.wake(obj)
	case *appsv1.ReplicaSet:
		c.replicaSets.wake(obj)
		c.deployments.wakeOwners(change)
	case *batchv1.Job:
		c.jobs.wake(obj)
		c.cronJobs.wakeOwners(change)
	case *batchv1.CronJob:
		c.cronJobs.wake(obj)
	case *appsv1.DaemonSet:
		c.daemonSets.wake(obj)
	case *corev1.Node:
		c.daemonSets.wakeAll("")
	case *corev1.Pod:
		if !onlyProgress(change) {
			c.statefulSets.wakeOwners(change)
			c.replicaSets.wakeOwners(change)
			c.daemonSets.wakeOwners(change)
		}
		c.jobs.wakeOwners(change)
		if tracked(obj) {
			c.jobPods.wake(obj)
		}
		if change.New == nil || store.Finished(obj) { // Recreate waits for this
			c.deployments.wakeAll(obj.Namespace)
		}
	case *corev1.Namespace:
		c.namespaces.wake(obj)
	}
	if change.New == nil {
		if namespace := store.Find[*corev1.Namespace](c.namespaces.Store, "", change.Old.GetNamespace()); namespace != nil && deleted(namespace) {
			c.namespaces.wake(namespace)
		}
	}
}

// onlyProgress reports whether a pod has changed in nothing that a set acts on or
// counts, as when it is scheduled. Upstream syncs then too, and does nothing.
func onlyProgress(change store.Change) bool {
	was, _ := change.Old.(*corev1.Pod)
	is, _ := change.New.(*corev1.Pod)
	return was != nil && is != nil && was.Status.Phase == is.Status.Phase && readySince(was).Equal(readySince(is)) && deleted(was) == deleted(is) &&
		store.Equal(was.Labels, is.Labels) && store.Equal(was.OwnerReferences, is.OwnerReferences)
}
