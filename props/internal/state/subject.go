package state

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

// Subject is the resource that the plan creates.
type Subject struct {
	Ref      Ref
	Resource client.Object // as it last was
	// Lives counts its creations. Gone says that the last has ended, and Deleted that one was told to, and may have taken the data.
	Lives         int
	Gone, Deleted bool
	// Edits counts what the user has done to it, the last time at EditedAt.
	Edits    int
	EditedAt time.Duration
	// Labels and Annotations are those that the user has given it.
	Labels, Annotations map[string]string
	// Earlier has it as it was before each of the user's updates.
	Earlier []client.Object
	// SaidReady is whether its status has ever said so. Until then, SaidNotReady is what that last said instead.
	SaidReady    bool
	SaidNotReady string

	kind      schema.GroupVersionKind
	uids      []types.UID
	content   map[string]any
	contentOf client.Object
}

func newSubject(obj client.Object, kind string) Subject {
	return Subject{Ref: Ref{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}, Resource: obj, kind: obj.GetObjectKind().GroupVersionKind()}
}

// Is reports whether obj is a version of the resource.
func (s *Subject) Is(obj client.Object) bool {
	return obj != nil && obj.GetUID() == s.Resource.GetUID()
}

// IsOrWas is Is for any of its lives.
func (s *Subject) IsOrWas(obj client.Object) bool {
	return s.Is(obj) || slices.Contains(s.uids, obj.GetUID())
}

// Created makes obj the resource. It has just been made, and its entry is yet to come.
func (s *Subject) Created(obj client.Object) {
	s.Resource, s.Gone = obj, false
	s.Lives, s.uids = s.Lives+1, append(s.uids, obj.GetUID())
}

// Manifest returns what a user would write to create the resource as it is now.
func (s *Subject) Manifest() *unstructured.Unstructured {
	u := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(s.Content())}
	delete(u.Object, "metadata")
	delete(u.Object, "status")
	u.SetGroupVersionKind(s.kind)
	u.SetNamespace(s.Ref.Namespace)
	u.SetName(s.Ref.Name)
	u.SetLabels(s.Labels)
	u.SetAnnotations(s.Annotations)
	return u
}

// Content returns the resource as JSON has it. It must not be changed.
func (s *Subject) Content() map[string]any {
	if s.contentOf != s.Resource {
		s.content, s.contentOf = Content(s.Resource), s.Resource
	}
	return s.content
}

// Content returns an object as JSON has it. It must not be changed.
func Content(obj client.Object) map[string]any {
	if u, ok := obj.(*unstructured.Unstructured); ok {
		return u.Object
	}
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // it came out of the API
	return content
}

func (s *State) observeSubject(e sim.Entry, obj client.Object) {
	s.Ref, s.Resource = RefOf(e), obj
	s.Gone, s.Deleted = e.New == nil, s.Deleted || e.Verb == sim.VerbDelete
	s.ours[obj.GetUID()] = true
	if !s.SaidReady {
		s.noteReadiness()
	}
	if !ByUser(e) {
		return
	}
	s.CloseDeletions()
	s.Edits, s.EditedAt = s.Edits+1, e.At
	switch e.Verb {
	case sim.VerbCreate:
		s.Labels, s.Annotations = maps.Clone(obj.GetLabels()), maps.Clone(obj.GetAnnotations())
	case sim.VerbUpdate:
		s.Earlier = append(s.Earlier, e.Old)
		s.Labels = patched(s.Labels, e.Old.GetLabels(), obj.GetLabels())
		s.Annotations = patched(s.Annotations, e.Old.GetAnnotations(), obj.GetAnnotations())
	}
}

func (s *State) noteReadiness() {
	for _, signal := range s.Status().Signals {
		s.SaidReady, s.SaidNotReady = s.SaidReady || signal.Ready, signal.Text
	}
}

// patched makes in m the changes that led from one map to another.
func patched(m, from, to map[string]string) map[string]string {
	maps.DeleteFunc(m, func(key, _ string) bool {
		_, kept := to[key]
		return !kept
	})
	for key, value := range to {
		if was, had := from[key]; had && was == value {
			continue
		}
		if m == nil {
			m = map[string]string{}
		}
		m[key] = value
	}
	return m
}
