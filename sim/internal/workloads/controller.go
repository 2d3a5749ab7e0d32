package workloads

import (
	"fmt"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/kube"
	"github.com/driftsim/driftsim/sim/internal/loop"
	"github.com/driftsim/driftsim/sim/internal/store"
)

// A controller syncs each object of one kind soon after it is woken. Where
// upstream retries a failure for ever, it waits for a change, so that the world can rest.
type controller[T client.Object] struct {
	*kube.Cluster
	name  string
	kind  schema.GroupVersionKind
	actor *loop.Actor
	sync  func(turn[T])
	next  map[client.ObjectKey]*loop.Timer
}

func newController[T client.Object](cluster *kube.Cluster, name string, sync func(turn[T])) *controller[T] {
	kind, err := cluster.Store.Of(reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T))
	utilruntime.Must(err) // built-in kinds are always served
	return &controller[T]{cluster, name, kind.GroupVersionKind, cluster.Loop.Actor(name), sync, map[client.ObjectKey]*loop.Timer{}}
}

func (c *controller[T]) wake(obj T) {
	c.schedule(client.ObjectKeyFromObject(obj), c.actor.Between(5*time.Millisecond, 25*time.Millisecond))
}

func (c *controller[T]) wakeAll(namespace string) {
	for _, obj := range store.All[T](c.Store, namespace) {
		c.wake(obj)
	}
}

// wakeOwners wakes whoever controls the changed object, might adopt it, or might want its name.
func (c *controller[T]) wakeOwners(change store.Change) {
	obj := change.Object()
	owner := metav1.GetControllerOfNoCopy(obj)
	if owner == nil || change.New == nil || change.Old != nil && !store.Equal(owner, metav1.GetControllerOfNoCopy(change.Old)) {
		c.wakeAll(obj.GetNamespace())
	} else if owner.Kind == c.kind.Kind {
		if found, ok := c.find(client.ObjectKey{Namespace: obj.GetNamespace(), Name: owner.Name}); ok {
			c.wake(found)
		}
	}
}

func (c *controller[T]) find(key client.ObjectKey) (obj T, ok bool) {
	obj = store.Find[T](c.Store, key.Namespace, key.Name)
	return obj, !reflect.ValueOf(obj).IsNil()
}

// schedule has an object synced no later than d from now. Only the earliest
// call counts, so a deadline that the next sync does not ask for again is forgotten.
func (c *controller[T]) schedule(key client.ObjectKey, d time.Duration) {
	if c.next[key].Pending() && c.next[key].At() <= c.Loop.Now()+d {
		return
	}
	c.next[key].Stop()
	after := c.actor.After
	if d > time.Hour {
		after = c.actor.Poll // Settle waits this out, where it would give up on work
	}
	c.next[key] = after(d, func() {
		delete(c.next, key)
		if obj, ok := c.find(key); ok {
			c.sync(turn[T]{c, obj})
		}
	})
}

// A turn is one sync of one object.
type turn[T client.Object] struct {
	*controller[T]
	obj T
}

// passed reports whether the time has come. If not, there is another turn when it does.
func (t turn[T]) passed(when time.Time) bool {
	wait := time.Until(when)
	if wait > 0 {
		t.schedule(client.ObjectKeyFromObject(t.obj), wait)
	}
	return wait <= 0
}

// refuse ends the world over a field that is not simulated.
func (t turn[T]) refuse(field string) {
	t.Loop.Fail(fmt.Errorf("%s %s: %w", t.kind.Kind, t.obj.GetName(), store.Unsupported(field)))
}

func (t turn[T]) note(reason, format string, args ...any) {
	t.event(corev1.EventTypeNormal, reason, fmt.Sprintf(format, args...))
}

func (t turn[T]) warn(reason, format string, args ...any) {
	t.event(corev1.EventTypeWarning, reason, fmt.Sprintf(format, args...))
}

func (t turn[T]) event(eventType, reason, message string) {
	t.Event(corev1.Event{
		InvolvedObject: corev1.ObjectReference{
			APIVersion: t.kind.GroupVersion().String(), Kind: t.kind.Kind, Namespace: t.obj.GetNamespace(), Name: t.obj.GetName(), UID: t.obj.GetUID(),
		},
		Source:  corev1.EventSource{Component: t.name},
		Type:    eventType,
		Reason:  reason,
		Message: message,
	})
}

func deleted(obj client.Object) bool { return obj.GetDeletionTimestamp() != nil }

// remove deletes obj and, after it, its dependents.
func remove(s *store.Store, obj client.Object) {
	store.Remove(s, obj, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
}

func seconds[N int32 | int64](n N) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60 // a Duration overflows at three
	return time.Duration(min(int64(n), century)) * time.Second
}
