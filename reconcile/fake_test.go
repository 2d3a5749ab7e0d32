package reconcile_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/starrocks"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/reconcile"
)

// A roster stands in for the database: a list of members, the first of them the leader.
type roster struct {
	engines.Definition
	admin *rosterAdmin
}

func (r roster) Admin(engines.Access) engines.Admin { return r.admin }

type rosterAdmin struct {
	engines.Admin
	members []string
}

func (a *rosterAdmin) Observe(_ context.Context, site *engines.Site) (engines.View, error) {
	if !site.Instance(a.members[0]).Up {
		return engines.View{}, fmt.Errorf("%s is down", a.members[0])
	}
	view := engines.View{ClusterID: "1"}
	for i, name := range a.members {
		view.Members = append(view.Members, engines.Member{Instance: name, Leader: i == 0, Alive: site.Instance(name).Up})
	}
	return view, nil
}

func (a *rosterAdmin) Join(_ context.Context, _ *engines.Site, name string) error {
	a.members = append(a.members, name)
	return nil
}

func (a *rosterAdmin) Leave(_ context.Context, site *engines.Site, name string) error {
	if !site.Instance(name).Up {
		return fmt.Errorf("%s lost its pod before it left", name)
	}
	a.members = slices.DeleteFunc(a.members, func(member string) bool { return member == name })
	return nil
}

func (*rosterAdmin) MinSize(context.Context, *engines.Site, string) (int, string, error) {
	return 1, "", nil
}

func TestCreatesAndScalesOnTheStockFakeClient(t *testing.T) {
	ctx, cluster, database := t.Context(), newCluster(1, 1), &rosterAdmin{members: []string{"db-fe-0"}}
	c := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(&model.Cluster{}, &model.OpsRequest{}).WithObjects(cluster).Build()
	core := &reconcile.Core{Client: c, Engines: []engines.Definition{roster{starrocks.Definition{}, database}}}
	key := ctrl.Request{NamespacedName: client.ObjectKeyFromObject(cluster)}

	// converge plays the manager and the kubelet until the cluster runs these pods, each with a claim.
	converge := func(want ...string) {
		t.Helper()
		var pods corev1.PodList
		var claims corev1.PersistentVolumeClaimList
		for range 12 {
			_, err := core.ReconcileRequests(ctx, key)
			must(t, err)
			_, err = core.ReconcileCluster(ctx, key)
			must(t, err)
			must(t, c.List(ctx, &pods))
			for i := range pods.Items {
				if pod := &pods.Items[i]; pod.Status.Conditions == nil {
					pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
					must(t, c.Status().Update(ctx, pod))
				}
			}
		}
		must(t, c.List(ctx, &claims))
		must(t, c.Get(ctx, key.NamespacedName, cluster))
		var names []string
		for _, pod := range pods.Items {
			names = append(names, pod.Name)
		}
		is(t, fmt.Sprint(cluster.Status.Phase, names, slices.Sorted(slices.Values(database.members)), len(claims.Items)), fmt.Sprint(model.Running, want, want, len(want)))
	}
	scale := func(name string, ops model.ComponentOps, want ...string) {
		t.Helper()
		request := &model.OpsRequest{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
			Spec:       model.OpsRequestSpec{Cluster: "db", Type: model.HorizontalScaling, Components: []model.ComponentOps{ops}},
		}
		must(t, c.Create(ctx, request))
		converge(want...)
		must(t, c.Get(ctx, client.ObjectKeyFromObject(request), request))
		is(t, fmt.Sprint(request.Status.Phase, " ", request.Status.Progress), "Succeed 2/2")
	}

	converge("db-be-0", "db-fe-0")
	scale("out", model.ComponentOps{Name: "be", ScaleOut: &model.Scale{By: 2}}, "db-be-0", "db-be-1", "db-be-2", "db-fe-0")
	scale("in", model.ComponentOps{Name: "be", ScaleIn: &model.Scale{By: 2, Instances: []string{"db-be-0"}}}, "db-be-1", "db-fe-0")
}
