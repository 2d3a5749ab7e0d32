package store

import (
	"fmt"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These are the calls of Kubernetes' own controllers, which work on built-in
// kinds at their current version. An error would be a bug in driftsim, and panics.

func kindOf[T client.Object](s *Store) *Kind {
	s.mu.Lock()
	k := s.byType[reflect.TypeFor[T]()]
	s.mu.Unlock()
	if k == nil {
		k = must(s.Of(reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)))
	}
	return k
}

// Find returns the named object, or nil.
func Find[T client.Object](s *Store, namespace, name string) T {
	obj, _ := kindOf[T](s).objects.Get(client.ObjectKey{Namespace: namespace, Name: name}).(T)
	return obj
}

// All returns the objects of one namespace, or of all if it is empty.
func All[T client.Object](s *Store, namespace string) []T {
	objects := kindOf[T](s).objects.In(namespace)
	typed := make([]T, len(objects))
	for i, obj := range objects {
		typed[i] = obj.(T)
	}
	return typed
}

// Add creates obj.
func Add[T client.Object](s *Store, obj T) T { return must(obj, TryAdd(s, obj)) }

// TryAdd is Add for an object that may rightly be refused.
func TryAdd(s *Store, obj client.Object) error {
	_, err := s.Create(must(s.Of(obj)), obj, Options{})
	return err
}

// Edit stores a [Shallow] copy of obj that edit has changed, status and all,
// with no admission: it stands for the subresources that only controllers use.
func Edit[T client.Object](s *Store, obj T, edit func(T)) T {
	k := must(s.Of(obj))
	edited := k.shallow(obj).(T)
	edit(edited)
	change := Change{k, obj, edited}
	switch {
	case Equal(edited, obj):
		return obj
	case removable(edited):
		change.New = nil
	}
	return s.commit(change, false).(T)
}

// Remove deletes obj.
func Remove(s *Store, obj client.Object, opts metav1.DeleteOptions) {
	must(obj, s.Delete(must(s.Of(obj)), client.ObjectKeyFromObject(obj), opts))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("driftsim: internal error: %w", err))
	}
	return value
}
