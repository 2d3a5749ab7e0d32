package props

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/model"
)

// These are the checks at rest of a resource that is not a Cluster. Its status
// is the operator's own affair, so a fault that blocks a pod excuses them all.

// retired reports whether a pod has done its work, or is a failed one that its Deployment or Job leaves behind.
func retired(pod *corev1.Pod) bool {
	if pod == nil {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed && owner != nil && (owner.Kind == "ReplicaSet" || owner.Kind == "Job")
}

// lostClaim returns the fault behind a claim that only a person can be expected to replace, or "".
func (j *judge) lostClaim() string {
	for _, claim := range j.claims {
		if j.cluster == nil && claim.Status.Phase == corev1.ClaimLost {
			return "lose-disk"
		}
	}
	return ""
}

// checkPods asks that every pod be ready, and be the database's if it runs one.
func (j *judge) checkPods() {
	j.count("check " + membership)
	blocked := j.blockages()
	// With no pod of the database left, it has been stopped.
	stopped := !slices.ContainsFunc(j.database.Members, func(m model.Member) bool { return j.pods[m.Pod] != nil })
	for _, d := range j.disagreements() {
		invariant := membership
		if pod := j.pods[d.instance]; pod != nil && (!podReady(pod) || j.doomed[d.instance]) {
			invariant = convergence
		}
		switch {
		case invariant == membership && stopped:
		case len(blocked) > 0:
			j.excuse(invariant, blocked[0].fault)
		default:
			j.violate(invariant, "%v", d)
		}
	}
}

func (j *judge) checkResourceConverged() {
	switch blocked := j.blockages(); {
	case j.terminating() && !j.gone:
		j.violate(convergence, "the deletion of %s never ends: it still has the finalizers %v", j.subject.GetName(), j.subject.GetFinalizers())
	case j.gone:
		for _, name := range slices.Sorted(maps.Keys(j.pods)) {
			if !j.given(name) {
				j.violate(convergence, "pod %s outlives %s", name, j.subject.GetName())
			}
		}
	case len(blocked) > 0:
		j.excuse(convergence, blocked[0].fault)
	default:
		j.checkOwn(true)
	}
}

// given reports whether a pod is, or is named after, one of the scenario's own objects.
func (j *judge) given(pod string) bool {
	return slices.ContainsFunc(j.scenario.World.Objects, func(obj client.Object) bool {
		switch obj.(type) {
		case *corev1.Pod, *appsv1.Deployment, *appsv1.StatefulSet, *batchv1.Job:
			return strings.HasPrefix(pod, obj.GetName())
		}
		return false
	})
}

// bareResource returns what a user would write of a resource.
func bareResource(u *unstructured.Unstructured) *unstructured.Unstructured {
	u = u.DeepCopy()
	name, namespace, labels, annotations := u.GetName(), u.GetNamespace(), u.GetLabels(), u.GetAnnotations()
	delete(u.Object, "metadata")
	delete(u.Object, "status")
	u.SetName(name)
	u.SetNamespace(namespace)
	u.SetLabels(labels)
	u.SetAnnotations(annotations)
	return u
}

// summarize returns what a resource's status says of itself, in the fields where most have it.
func summarize(obj client.Object) string {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // it came out of the API
	status, _ := content["status"].(map[string]any)
	var said []string
	for _, field := range [...]string{"phase", "state", "reason", "message"} {
		if text, _ := status[field].(string); text != "" {
			said = append(said, text)
		}
	}
	conditions, _ := status["conditions"].([]any)
	for _, c := range conditions {
		if c, ok := c.(map[string]any); ok {
			said = append(said, fmt.Sprintf("%v=%v", c["type"], c["status"]))
		}
	}
	return cmp.Or(strings.Join(said, ", "), "no phase or conditions")
}
