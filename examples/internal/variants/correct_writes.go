package variants

import (
	"cmp"
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// writeStyles differ in how they read and write the same objects.
var writeStyles = []Variant{{
	Name:   "server-side-apply",
	Story:  "It applies its children in every pass, changed or not, and leaves the comparison to the server.",
	change: func(o *operator) { o.put = o.apply },
}, {
	Name:  "merge-patches",
	Story: "It sends merge patches in place of updates.",
	change: func(o *operator) {
		o.update = func(ctx context.Context, old, obj client.Object) error {
			return o.Patch(ctx, obj, client.MergeFromWithOptions(old, client.MergeFromWithOptimisticLock{}))
		}
	},
}, {
	Name:  "checked-cache",
	Story: "It reads the Grid from its cache, and gives up the pass if the API server has a later spec.",
	change: func(o *operator) {
		o.read = func(ctx context.Context, key client.ObjectKey, g *grid) error {
			latest := new(metav1.PartialObjectMetadata)
			latest.SetGroupVersionKind(groupVersion.WithKind("Grid"))
			err := cmp.Or(o.Get(ctx, key, g), o.live.Get(ctx, key, latest))
			if err == nil && (latest.UID != g.UID || latest.Generation != g.Generation) {
				return errors.New("the cache is behind")
			}
			return err
		}
	},
}, {
	Name:   "trusts-its-cache",
	Story:  "It reads the Grid from its cache, as most operators do, so an old spec may undo an edit for a moment.",
	change: func(o *operator) { o.read = o.readCached },
}, {
	Name:  "restarted-at",
	Story: "It restarts members for new settings as kubectl would, with the time in an annotation of the template.",
	change: func(o *operator) {
		o.shapeSet = func(g *grid, set *appsv1.StatefulSet) {
			o.shapeStatefulSet(g, set)
			pod := &set.Spec.Template
			last, next := set.Annotations[checksumAnnotation], pod.Annotations[checksumAnnotation]
			// The checksum moves to the StatefulSet, so that one write records both the need and the restart.
			delete(pod.Annotations, checksumAnnotation)
			metav1.SetMetaDataAnnotation(&set.ObjectMeta, checksumAnnotation, next)
			if last != "" && last != next {
				pod.Annotations["grid.example.com/restartedAt"] = time.Now().Format(time.RFC3339Nano)
			}
		}
	},
}}

// apply shapes obj from nothing, and applies it.
func (o *operator) apply(ctx context.Context, from client.Reader, g *grid, obj client.Object, shape func()) error {
	old := obj.DeepCopyObject().(client.Object)
	found, err := findOwn(ctx, from, g, old)
	if err != nil {
		return err
	}
	shape()
	set, isSet := obj.(*appsv1.StatefulSet)
	if isSet && found {
		set.Spec.VolumeClaimTemplates = old.(*appsv1.StatefulSet).Spec.VolumeClaimTemplates // they cannot change
	}
	err = ctrl.SetControllerReference(g, obj, o.Scheme())
	if err != nil {
		return err
	}
	wanted, err := o.applyConfiguration(obj)
	if err != nil {
		return err
	}
	return o.Apply(ctx, wanted, client.FieldOwner("grid-operator"), client.ForceOwnership)
}

func (o *operator) applyConfiguration(obj client.Object) (runtime.ApplyConfiguration, error) {
	kind, err := o.GroupVersionKindFor(obj)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	wanted := &unstructured.Unstructured{Object: content}
	wanted.SetGroupVersionKind(kind)
	return client.ApplyConfigurationFromUnstructured(wanted), nil
}
