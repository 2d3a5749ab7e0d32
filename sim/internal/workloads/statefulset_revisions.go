package workloads

import (
	"cmp"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// revisionData is what a ControllerRevision holds: a patch that brings a template back.
type revisionData struct {
	Spec struct {
		Template struct {
			Patch string `json:"$patch"`
			corev1.PodTemplateSpec
		} `json:"template"`
	} `json:"spec"`
}

func templateOf(revision *appsv1.ControllerRevision) *corev1.PodTemplateSpec {
	var data revisionData
	_ = json.Unmarshal(revision.Data.Raw, &data) // spoilt data makes a pod that the API refuses
	return &data.Spec.Template.PodTemplateSpec
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.StatefulSetRevisionLabel] }

// revise follows getStatefulSetRevisions. It finds the current and the update
// revision, and returns the history, oldest first. A template that returns gets its old name and a new number.
func (s *statefulSet) revise(hashes hashes) []*appsv1.ControllerRevision {
	history := dependents[*appsv1.ControllerRevision](s.turn, selectedBy(s.spec.Selector))
	slices.SortStableFunc(history, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	var latest int64
	if len(history) > 0 {
		latest = history[len(history)-1].Revision
	}
	hash := hashes.of(&s.spec.Template, 0)
	switch s.update = store.Find[*appsv1.ControllerRevision](s.Store, s.obj.Namespace, s.obj.Name+"-"+hash); {
	case s.update == nil:
		s.update = s.newRevision(hash, latest+1)
		_ = store.TryAdd(s.Store, s.update) // a terminating namespace refuses it, and the pods too
	case s.update.Revision < latest:
		s.update = store.Edit(s.Store, s.update, func(r *appsv1.ControllerRevision) { r.Revision = latest + 1 })
	}
	s.current = s.update
	if i := slices.IndexFunc(history, func(r *appsv1.ControllerRevision) bool { return r.Name == s.obj.Status.CurrentRevision }); i >= 0 {
		s.current = history[i]
	}
	return history
}

func (s *statefulSet) newRevision(hash string, number int64) *appsv1.ControllerRevision {
	var data revisionData
	data.Spec.Template.Patch, data.Spec.Template.PodTemplateSpec = "replace", s.spec.Template
	return &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.obj.Namespace, Name: s.obj.Name + "-" + hash, OwnerReferences: s.asOwner(), Annotations: s.obj.Annotations,
			Labels: labels.Merge(s.spec.Template.Labels, labels.Set{"controller.kubernetes.io/hash": hash}),
		},
		Data:     runtime.RawExtension{Raw: encode(data)},
		Revision: number,
	}
}

// forget follows truncateHistory: the limit counts only revisions that are not in use, and a negative one is none.
func (s *statefulSet) forget(history []*appsv1.ControllerRevision) {
	inUse := map[string]bool{s.current.Name: true, s.update.Name: true}
	for _, pod := range s.pods {
		inUse[revisionOf(pod)] = true
	}
	unused := filter(history, func(r *appsv1.ControllerRevision) bool { return !inUse[r.Name] })
	if limit := int(*s.spec.RevisionHistoryLimit); 0 <= limit && limit < len(unused) {
		for _, revision := range unused[:len(unused)-limit] {
			remove(s.Store, revision)
		}
	}
}
