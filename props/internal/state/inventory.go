package state

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

// Inventory is the objects around the resource.
type Inventory struct {
	// Children are what descends from it by owners, and what the operator has made for it with none.
	Children map[Ref]*Child
	// Pods and Claims are its children of those kinds, and any others in its namespace that its shape accepts.
	Pods   map[string]*corev1.Pod
	Claims map[string]*corev1.PersistentVolumeClaim
	// Leaving has the pods that have been told to go, and not replaced. Their processes no longer count.
	Leaving map[string]bool
	// Made counts the children that there have ever been.
	Made int
	// Meddled means that the user has written an object that is none of these, which the operator may heed.
	Meddled bool

	// Deletions has the operator's own deletions of each child, and Remade those that did not last until the user's next edit.
	Deletions, Remade map[Ref]Acts
	// Rewritten has the operator's changes to each key of a Secret, once the world had first come to rest.
	Rewritten map[SecretKey]Acts

	// families has that of each pod that there has been, but for those of Jobs.
	families map[string]string
	ours     map[types.UID]bool
	byUID    map[types.UID]*Child
	hadPods  bool
	pending  map[Ref]Acts // the deletions since the user's last edit
}

// Acts are the numbers of entries.
type Acts []int

// A SecretKey is one value in a Secret.
type SecretKey struct {
	Secret Ref
	Key    string
}

// A Child is an object that belongs to the resource.
type Child struct {
	client.Object
	Ref Ref
	// ByOperator says that the operator made it, and not a controller of Kubernetes.
	ByOperator bool
	// Late says that the resource had already gone.
	Late bool
	// Touched says that the user has edited it.
	Touched bool
}

func newInventory() Inventory {
	return Inventory{
		Children: map[Ref]*Child{}, Pods: map[string]*corev1.Pod{}, Claims: map[string]*corev1.PersistentVolumeClaim{},
		Leaving: map[string]bool{}, families: map[string]string{},
		Deletions: map[Ref]Acts{}, Remade: map[Ref]Acts{}, Rewritten: map[SecretKey]Acts{},
		ours: map[types.UID]bool{}, byUID: map[types.UID]*Child{}, pending: map[Ref]Acts{},
	}
}

// Sorted returns the children in order.
func (in *Inventory) Sorted() []*Child {
	return slices.SortedFunc(maps.Values(in.Children), func(a, b *Child) int { return a.Ref.Compare(b.Ref) })
}

// Owner returns the child that controls an object, or nil.
func (in *Inventory) Owner(obj client.Object) *Child {
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil {
		return in.byUID[owner.UID]
	}
	return nil
}

// Workload returns the StatefulSet or Deployment of a pod, which may be the resource itself, or nil.
func (s *State) Workload(pod client.Object) client.Object {
	for obj := pod; ; {
		switch obj.(type) {
		case *appsv1.StatefulSet, *appsv1.Deployment:
			return obj
		}
		if owner := s.Owner(obj); owner != nil {
			obj = owner.Object
		} else if metav1.IsControlledBy(obj, s.Resource) && !s.Gone {
			obj = s.Resource
		} else {
			return nil
		}
	}
}

// Replicas returns how many pods an object wants, and how many of them are ready, if it is a workload.
func Replicas(obj client.Object) (wanted, ready int, isWorkload bool) {
	switch w := obj.(type) {
	case *appsv1.StatefulSet:
		return int(*w.Spec.Replicas), int(w.Status.ReadyReplicas), true
	case *appsv1.Deployment:
		return int(*w.Spec.Replicas), int(w.Status.ReadyReplicas), true
	}
	return 0, 0, false
}

func (s *State) observeObject(e sim.Entry, obj client.Object) {
	ref := RefOf(e)
	child := s.byUID[obj.GetUID()]
	if child == nil && s.adopts(e, obj) {
		child = &Child{Ref: ref, ByOperator: e.ByOperator(), Late: s.Gone}
		s.Children[ref], s.byUID[obj.GetUID()], s.ours[obj.GetUID()] = child, child, true
		s.Made++
		s.noteFamily(obj)
	}
	if ref.Kind != "Lease" && e.ByOperator() && s.Lives > 0 {
		s.OperatorWorked = true
	}
	if child != nil {
		s.observeChild(e, child, obj)
	} else if ByUser(e) && s.Lives > 0 && obj.GetNamespace() != "" && ref.Kind != KindPod {
		s.Meddled = true
	}
	if child == nil && obj.GetNamespace() != s.Ref.Namespace {
		return
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		if !s.World.RunsOperator(obj) {
			s.observePod(e, obj)
		}
	case *corev1.PersistentVolumeClaim:
		s.Claims[obj.Name] = obj
		if e.New == nil {
			delete(s.Claims, obj.Name)
		}
	}
}

func (s *State) adopts(e sim.Entry, obj client.Object) bool {
	owners := obj.GetOwnerReferences()
	switch {
	case s.Lives == 0 || e.Kind.Kind == "Lease":
		return false
	case len(owners) > 0:
		return slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return s.ours[owner.UID] })
	case e.Verb != sim.VerbCreate:
		return false
	case e.Actor == "statefulset-controller":
		return s.isClaimOfOurs(obj)
	}
	return e.ByOperator()
}

// isClaimOfOurs goes by the name that a StatefulSet gives a claim: TEMPLATE-SET-ORDINAL.
func (s *State) isClaimOfOurs(claim client.Object) bool {
	stem := Stem(claim.GetName())
	for ref := range s.Children {
		if ref.Kind == "StatefulSet" && strings.HasSuffix(stem, "-"+ref.Name) {
			return true
		}
	}
	return s.Ref.Kind == "StatefulSet" && strings.HasSuffix(stem, "-"+s.Ref.Name)
}

// FamilyOf returns what a pod has in common with those that could take its place: their
// workload, or else the stem of their names. It is "" for a Job's pod, and for one that is no child.
func (in *Inventory) FamilyOf(pod string) string { return in.families[pod] }

// HadPods reports whether any of the children has ever been a pod.
func (in *Inventory) HadPods() bool { return in.hadPods }

func (s *State) noteFamily(obj client.Object) {
	pod, isPod := obj.(*corev1.Pod)
	s.hadPods = s.hadPods || isPod
	if !isPod || pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && s.Owner(pod) != nil {
		return
	}
	s.families[pod.Name] = Stem(pod.Name)
	if workload := s.Workload(pod); workload != nil {
		s.families[pod.Name] = workload.GetName()
	}
}

// Stem returns a name without its last part, which may be an ordinal, a hash or a random suffix.
func Stem(name string) string {
	if i := strings.LastIndexByte(name, '-'); i > 0 {
		return name[:i]
	}
	return name
}

func (s *State) observeChild(e sim.Entry, child *Child, obj client.Object) {
	child.Object, child.Touched = obj, child.Touched || ByUser(e) && e.Verb == sim.VerbUpdate
	if e.New == nil {
		delete(s.Children, child.Ref)
		delete(s.byUID, obj.GetUID())
	}
	if !e.ByOperator() {
		return
	}
	if e.Verb == sim.VerbDelete {
		s.Deletions[child.Ref] = append(s.Deletions[child.Ref], s.Entries)
		s.pending[child.Ref] = append(s.pending[child.Ref], s.Entries)
	}
	if was, ok := e.Old.(*corev1.Secret); ok && e.Verb == sim.VerbUpdate && s.Rests > 0 {
		for key, value := range obj.(*corev1.Secret).Data {
			if old := was.Data[key]; old != nil && !bytes.Equal(old, value) {
				s.Rewritten[SecretKey{child.Ref, key}] = append(s.Rewritten[SecretKey{child.Ref, key}], s.Entries)
			}
		}
	}
}

// CloseDeletions brings Remade up to date, at an edit or at the end.
func (in *Inventory) CloseDeletions() {
	for ref, acts := range in.pending {
		if child := in.Children[ref]; child != nil && child.GetDeletionTimestamp() == nil {
			in.Remade[ref] = append(in.Remade[ref], acts...)
		}
	}
	clear(in.pending)
}

func (s *State) observePod(e sim.Entry, pod *corev1.Pod) {
	if s.Shape.Component(pod.Name) == "" {
		return
	}
	s.Pods[pod.Name] = pod
	if e.New == nil {
		delete(s.Pods, pod.Name)
	}
	s.LackedRoom = s.LackedRoom || strings.Contains(WhyUnschedulable(pod), "Insufficient")
	switch e.Verb {
	case sim.VerbCreate:
		delete(s.Leaving, pod.Name)
	case sim.VerbDelete:
		s.Leaving[pod.Name] = true
		if !ForOperator(e) { // by the plan, a drain or the taint manager
			s.Faults = append(s.Faults, Fault{FaultKind: Kill, Pods: []string{pod.Name}, Interval: Interval{e.At, e.At}})
		}
	}
}
