package sim_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

func TestObjectsComeBeforeTheOperatorAndDisplaceDefaults(t *testing.T) {
	fixed := sim.StorageClass("standard")
	fixed.AllowVolumeExpansion = nil
	config := sim.Config{
		Objects: []client.Object{
			&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "root"}}, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "other", Name: "root"}},
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default", Labels: map[string]string{"team": "a"}}}, fixed,
		},
		Operator: func(mgr ctrl.Manager) error { return mgr.GetAPIReader().Get(ctx, key("root"), &corev1.Secret{}) },
	}
	inWorld(t, config, func(b bench) {
		var namespace corev1.Namespace
		var class storagev1.StorageClass
		b.must(b.Client().Get(ctx, client.ObjectKey{Name: "default"}, &namespace))
		b.must(b.Client().Get(ctx, client.ObjectKey{Name: "standard"}, &class))
		equal(b, "label", namespace.Labels["team"], "a")
		equal(b, "expansion", class.AllowVolumeExpansion, nil)
	})
}
