package sim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

// Inert says what an object is, if nothing in a world acts on it as something in a cluster would. Otherwise it returns "".
func Inert(kind schema.GroupKind, obj client.Object) string {
	service, _ := obj.(*corev1.Service)
	switch {
	case service != nil && service.Spec.Type == corev1.ServiceTypeLoadBalancer:
		return "a LoadBalancer Service, which gets no address"
	case obj != nil && slices.Contains([]string{"Ingress", "Gateway", "HTTPRoute", "VolumeSnapshot", "HorizontalPodAutoscaler", "MutatingAdmissionPolicy"}, kind.Kind):
		return "the kind " + kind.Kind + ", which is stored and never acted on"
	}
	return ""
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
	if what := Inert(c.Kind.GroupKind(), c.New); byOperator && what != "" && what != Inert(c.Kind.GroupKind(), c.Old) {
		w.gaps.StoodIn(what)
	}
}

// podStoodIn counts a gap if the pod is the operator's.
func (w *World) podStoodIn(pod *corev1.Pod, what string) {
	if w.operatorMade[pod.UID] {
		w.gaps.StoodIn(what)
	}
}
