package sim

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// A Gap is something that the operator or its pods asked of a world, and that is not modelled.
type Gap struct {
	// What names it and, if there is a remedy, that too.
	What  string
	Count int
	// Refused means that a call got an error which a real cluster would not
	// give. Otherwise the world stood in, and whatever was asked seemed to work.
	Refused bool
}

// Gaps returns those met so far, sorted by What. The callback's own calls do not
// count, nor does asking discovery or the REST mapper whether a kind exists.
func (w *World) Gaps() (gaps []Gap) {
	for _, g := range w.gaps.All() {
		gaps = append(gaps, Gap(g))
	}
	return gaps
}

// noteGaps follows which objects are the operator's, and counts those that nothing will act on.
func (w *World) noteGaps(c store.Change, byOperator bool) {
	if c.New == nil {
		return
	}
	ownerIsOperators := func(ref metav1.OwnerReference) bool { return w.operatorMade[ref.UID] }
	if c.Old == nil && (byOperator || slices.ContainsFunc(c.New.GetOwnerReferences(), ownerIsOperators)) {
		w.operatorMade[c.New.GetUID()] = true
	}
	if what := inert(c.New); byOperator && what != "" && what != inert(c.Old) {
		w.gaps.StoodIn(what)
	}
}

func inert(obj client.Object) string {
	switch obj := obj.(type) {
	case *appsv1.DaemonSet:
		return "a DaemonSet, which is stored and never run"
	case *batchv1.CronJob:
		return "a CronJob, which is stored and never run"
	case *corev1.Service:
		if obj.Spec.Type == corev1.ServiceTypeLoadBalancer {
			return "a LoadBalancer Service, which gets no address"
		}
	}
	return ""
}

// podStoodIn counts a gap if the pod is the operator's.
func (w *World) podStoodIn(pod *corev1.Pod, what string) {
	if w.operatorMade[pod.UID] {
		w.gaps.StoodIn(what)
	}
}
