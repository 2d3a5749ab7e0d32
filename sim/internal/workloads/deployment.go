package workloads

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/driftsim/driftsim/sim/internal/store"
)

const (
	revisionAnnotation = "deployment.kubernetes.io/revision"
	// These two note the deployment's size, without and with its surge, when a ReplicaSet was last scaled.
	desiredAnnotation = "deployment.kubernetes.io/desired-replicas"
	maxAnnotation     = "deployment.kubernetes.io/max-replicas"

	hashLabel = appsv1.DefaultDeploymentUniqueLabelKey
)

// A deployment is one turn of the Deployment controller.
type deployment struct {
	turn[*appsv1.Deployment]
	spec   *appsv1.DeploymentSpec
	status appsv1.DeploymentStatus
	hashes hashes
	latest *appsv1.ReplicaSet   // of the template; nil until it is made
	old    []*appsv1.ReplicaSet // the others, oldest first

	surge, unavailable int32
}

func syncDeployment(t turn[*appsv1.Deployment], hashes hashes) {
	d := &deployment{turn: t, spec: &t.obj.Spec, status: *t.obj.Status.DeepCopy(), hashes: hashes}
	d.surge, d.unavailable = fenceposts(d.spec)
	d.findSets()
	rollingOut := false
	switch {
	case deleted(d.obj):
	case d.spec.Paused || d.resized():
		d.resize()
	case d.spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		rollingOut = true
		d.recreate()
	default:
		rollingOut = true
		d.roll()
	}
	d.report(rollingOut)
	if !deleted(d.obj) && (d.spec.Paused || d.complete()) {
		d.forget()
	}
}

func (d *deployment) findSets() {
	sets := dependents[*appsv1.ReplicaSet](d.turn, selectedBy(d.spec.Selector))
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(noted(a, revisionAnnotation), noted(b, revisionAnnotation)))
	})
	for _, set := range sets {
		if d.latest == nil && store.Equal(unhashed(set.Spec.Template), unhashed(d.spec.Template)) {
			d.latest = set
		} else {
			d.old = append(d.old, set)
		}
	}
	if d.latest != nil && !deleted(d.obj) {
		d.latest = editSet(d.Store, d.latest, d.promote)
	}
}

func unhashed(template corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	template.Labels = maps.Clone(template.Labels)
	delete(template.Labels, hashLabel)
	return template
}

func (d *deployment) sets() []*appsv1.ReplicaSet {
	if d.latest == nil {
		return slices.Clone(d.old)
	}
	return append(slices.Clone(d.old), d.latest)
}

// promote follows SetNewReplicaSetAnnotations: the latest set has the
// deployment's annotations and the highest revision, also after a rollback.
func (d *deployment) promote(set *appsv1.ReplicaSet) {
	revision := max(1, noted(set, revisionAnnotation))
	for _, old := range d.old {
		revision = max(revision, noted(old, revisionAnnotation)+1)
	}
	inherited := maps.Clone(d.obj.Annotations)
	for _, key := range [...]string{corev1.LastAppliedConfigAnnotation, desiredAnnotation, maxAnnotation} {
		delete(inherited, key)
	}
	set.Annotations = labels.Merge(set.Annotations, inherited)
	set.Spec.MinReadySeconds = d.spec.MinReadySeconds
	annotate(set, revisionAnnotation, revision)
}

// createLatest follows getNewReplicaSet. If the name is taken it counts a collision, which changes the next turn's hash.
func (d *deployment) createLatest(replicas int32) {
	collisions := ptr.Deref(d.status.CollisionCount, 0)
	hash, spec := d.hashes.of(&d.spec.Template, collisions), d.spec.DeepCopy()
	spec.Template.Labels = labels.Merge(spec.Template.Labels, labels.Set{hashLabel: hash})
	spec.Selector.MatchLabels = labels.Merge(spec.Selector.MatchLabels, labels.Set{hashLabel: hash})
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.obj.Namespace, Name: d.obj.Name + "-" + hash, Labels: spec.Template.Labels, OwnerReferences: d.asOwner()},
		Spec:       appsv1.ReplicaSetSpec{Selector: spec.Selector, Template: spec.Template},
	}
	d.promote(set)
	d.setSize(set, replicas)
	if store.Find[*appsv1.ReplicaSet](d.Store, set.Namespace, set.Name) != nil {
		d.status.CollisionCount = new(collisions + 1)
		return
	}
	if err := store.TryAdd(d.Store, set); err != nil {
		d.setProgress(corev1.ConditionFalse, reasonNotMade, "Failed to create new replica set %q: %v", set.Name, err)
		return
	}
	d.latest = set
	d.setProgress(corev1.ConditionTrue, "NewReplicaSetCreated", "Created new replica set %q", set.Name)
	if replicas > 0 {
		d.note("ScalingReplicaSet", "Scaled up replica set %s from 0 to %d", set.Name, replicas)
	}
}

// forget follows cleanupDeployment: it deletes the empty sets beyond the history limit.
func (d *deployment) forget() {
	history := filter(d.old, func(set *appsv1.ReplicaSet) bool { return !deleted(set) })
	slices.SortStableFunc(history, func(a, b *appsv1.ReplicaSet) int {
		return cmp.Compare(noted(a, revisionAnnotation), noted(b, revisionAnnotation))
	})
	for _, set := range history[:max(0, len(history)-int(*d.spec.RevisionHistoryLimit))] {
		if size(set) == 0 && set.Status.Replicas == 0 && set.Status.ObservedGeneration == set.Generation {
			remove(d.Store, set)
		}
	}
}

// editSet is [store.Edit] with the generation that the API would give.
func editSet(s *store.Store, set *appsv1.ReplicaSet, edit func(*appsv1.ReplicaSet)) *appsv1.ReplicaSet {
	return store.Edit(s, set, func(edited *appsv1.ReplicaSet) {
		if edit(edited); !store.Equal(edited.Spec, set.Spec) {
			edited.Generation++
		}
	})
}

// noted returns the number in an annotation, or zero.
func noted(obj metav1.Object, annotation string) int32 {
	n, _ := strconv.ParseInt(obj.GetAnnotations()[annotation], 10, 32)
	return int32(n)
}

func annotate(obj metav1.Object, annotation string, n int32) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{annotation: strconv.Itoa(int(n))}))
}
