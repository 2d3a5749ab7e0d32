package reconcile

import (
	"context"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/driftsim/driftsim/model"
)

type workQueue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// byCluster wakes the queue of a request's Cluster.
var byCluster = wake(func(obj client.Object) (string, time.Duration) { return clusterOf(obj.(*model.OpsRequest)), 0 })

// byLabel wakes the Cluster that an object is labelled with. Claims and the Secret may outlive it, so it does not own them.
var byLabel = wake(func(obj client.Object) (cluster string, delay time.Duration) {
	labels := obj.GetLabels()
	if labels[labelManagedBy] != managedBy {
		return "", 0
	}
	// A pass looks at every instance. In a large component, one for each event would take time by the square.
	const prompt = 32
	instance := labels[model.LabelInstance]
	if ordinal, _ := strconv.Atoi(instance[strings.LastIndexByte(instance, '-')+1:]); ordinal >= prompt {
		delay = time.Second
	}
	return labels[model.LabelCluster], delay
})

// wake returns a handler that asks for a pass over an object's cluster, if it has one, within the delay.
func wake(of func(client.Object) (cluster string, delay time.Duration)) handler.EventHandler {
	add := func(q workQueue, obj client.Object) (cluster string) {
		cluster, delay := of(obj)
		if cluster != "" {
			q.AddAfter(ctrl.Request{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: cluster}}, delay)
		}
		return cluster
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e event.CreateEvent, q workQueue) { add(q, e.Object) },
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, q workQueue) {
			if was, _ := of(e.ObjectOld); add(q, e.ObjectNew) != was {
				add(q, e.ObjectOld)
			}
		},
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, q workQueue) { add(q, e.Object) },
	}
}
