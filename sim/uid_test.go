package sim_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/model"
)

func TestUIDsDifferBetweenWorldsAndNothingElseDoes(t *testing.T) {
	uids, stories := map[types.UID]bool{}, map[string]bool{}
	config := operator(func(ctx context.Context, mgr ctrl.Manager, c *model.Cluster) (ctrl.Result, error) {
		uids[c.UID] = true
		return ctrl.Result{}, mgr.GetClient().Create(ctx, newPod("p-"+string(c.UID), "data"))
	})
	for range 3 {
		inWorld(t, config, func(b bench) {
			claim, c := newClaim("data"), newCluster("a")
			b.create(claim, c)
			b.Advance(time.Second)
			c.Spec.Topology = "again"
			b.must(b.Client().Update(ctx, c))
			err := b.Settle()
			b.exists(claim)
			b.contains(claim.Spec.VolumeName, "pvc-00000000-0000-4000-8000-")
			b.contains(b.Failures()[0].Message, `"p-00000000-0000-4000-8000-`)
			stories[fmt.Sprint(b.Digest(), claim.Spec.VolumeName, b.Failures(), err)] = true
		})
	}
	equal(t, "UIDs", len(uids), 3)
	equal(t, fmt.Sprint(stories), len(stories), 1)
}
