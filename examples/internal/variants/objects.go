package variants

import (
	"context"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// find fills in obj by its name, and reports whether it exists.
func find(ctx context.Context, from client.Reader, obj client.Object) (bool, error) {
	err := from.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// findOwn is find for a child of g. It waits out one that is on its way out,
// as is any that belonged to an earlier Grid of the same name.
func findOwn(ctx context.Context, from client.Reader, g *grid, obj client.Object) (bool, error) {
	found, err := find(ctx, from, obj)
	owner := metav1.GetControllerOf(obj)
	if obj.GetDeletionTimestamp() != nil || owner != nil && owner.UID != g.UID {
		return false, errNotYet
	}
	return found, err
}

// partOf selects the objects of one component of g.
func partOf(g *grid, component string) client.ListOption {
	return &client.ListOptions{Namespace: g.Namespace, LabelSelector: labels.SelectorFromSet(g.labels(component))}
}

// createOrUpdate reads obj, lets shape edit it, and writes it if it is new or has changed.
func (o *operator) createOrUpdate(ctx context.Context, from client.Reader, g *grid, obj client.Object, shape func()) error {
	found, err := findOwn(ctx, from, g, obj)
	if err != nil {
		return err
	}
	old := obj.DeepCopyObject().(client.Object)
	shape()
	err = ctrl.SetControllerReference(g, obj, o.Scheme())
	switch {
	case err != nil:
		return err
	case !found:
		return o.Create(ctx, obj)
	case equality.Semantic.DeepEqual(old, obj):
		return nil
	}
	return o.update(ctx, old, obj)
}

func (o *operator) replace(ctx context.Context, _, obj client.Object) error {
	return o.Update(ctx, obj)
}

// ensure creates obj unless it exists, in which case it reads it.
func (o *operator) ensure(ctx context.Context, g *grid, obj client.Object) error {
	return o.createOrUpdate(ctx, o.Client, g, obj, func() {})
}

// remove deletes obj as it was read, and so never a later object of the same name.
func (o *operator) remove(ctx context.Context, obj client.Object) error {
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	asRead := client.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())}
	return client.IgnoreNotFound(o.Delete(ctx, obj, asRead, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}

// removeIf lists the objects of a component, and removes those that are unwanted.
func (o *operator) removeIf(ctx context.Context, list client.ObjectList, part client.ListOption, unwanted func(client.Object) bool) error {
	err := o.live.List(ctx, list, part)
	if err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		obj := item.(client.Object)
		if !unwanted(obj) {
			return nil
		}
		return o.remove(ctx, obj)
	})
}

// ordinal returns the number at the end of the name of a member's pod, claim or Service.
func ordinal(obj client.Object) int32 {
	name := obj.GetName()
	n, _ := strconv.ParseInt(name[strings.LastIndex(name, "-")+1:], 10, 32) // the operator chose the name
	return int32(n)
}

// surplus tells the objects of members that g no longer has. A pause leaves none.
func surplus(g *grid) func(client.Object) bool {
	return func(obj client.Object) bool { return ordinal(obj) >= g.Spec.Replicas }
}
