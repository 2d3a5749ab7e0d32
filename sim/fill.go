package sim

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// fill creates what a world starts with: the user's objects, and the defaults that they leave room for.
func (w *World) fill(config Config) error {
	namespace := func(name string) client.Object { return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}} }
	defaults := []client.Object{namespace(metav1.NamespaceDefault), namespace(metav1.NamespaceSystem)}
	if own := w.operator.world.Namespace; own != metav1.NamespaceDefault {
		defaults = append(defaults, namespace(own))
	}
	if !config.APIOnly {
		standard := StorageClass("standard")
		standard.Annotations = map[string]string{store.DefaultClass: "true"}
		defaults = append(defaults, standard)
	}
	var global, namespaced []client.Object
	for _, given := range config.Objects {
		obj := given.DeepCopyObject().(client.Object)
		switch inNamespace, err := w.client.IsObjectNamespaced(obj); {
		case err != nil:
			return fmt.Errorf("object %s: %w", obj.GetName(), err)
		case inNamespace:
			obj.SetNamespace(cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault))
			namespaced, defaults = append(namespaced, obj), append(defaults, namespace(obj.GetNamespace()))
		default:
			global = append(global, obj)
		}
	}
	if config.Nodes == nil {
		config.Nodes = DefaultNodes()
	}
	var nodes []client.Object
	for i := 0; i < len(config.Nodes) && !config.APIOnly; i++ {
		nodes = append(nodes, w.nodeObject(config.Nodes[i]))
	}
	if w.deployed() {
		var err error
		if namespaced, err = config.Program.place(w, namespaced); err != nil {
			return err
		}
	}
	for _, obj := range slices.Concat(global, defaults, nodes, namespaced) {
		if err := w.client.Create(w.ctx, obj); err != nil && (!apierrors.IsAlreadyExists(err) || !slices.Contains(defaults, obj)) {
			return fmt.Errorf("create %s: %w", obj.GetName(), err)
		}
	}
	return nil
}
