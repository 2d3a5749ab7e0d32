package props

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

// An Invariant is a user's own. Its check gets the plan's resource, which it
// must not change, and may read the world but not wait. It is not called once the resource is deleted.
type Invariant struct {
	name   string
	atRest bool
	check  func(*sim.World, client.Object) error
}

// AtRest returns an invariant that is checked at the end of a run, once every fault has healed.
// T is the resource's Go type, or *unstructured.Unstructured.
func AtRest[T client.Object](name string, check func(*sim.World, T) error) Invariant {
	invariant := Always(name, check)
	invariant.atRest = true
	return invariant
}

// Always is [AtRest] for an invariant that is checked after everything that happens.
func Always[T client.Object](name string, check func(*sim.World, T) error) Invariant {
	return Invariant{name: name, check: func(w *sim.World, obj client.Object) error {
		typed, err := convert[T](obj)
		if err != nil {
			return err
		}
		return check(w, typed)
	}}
}

func convert[T client.Object](obj client.Object) (T, error) {
	if typed, ok := obj.(T); ok {
		return typed, nil
	}
	typed := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if u, ok := any(typed).(*unstructured.Unstructured); ok {
		u.Object = content
	} else if _, untyped := obj.(*unstructured.Unstructured); !untyped {
		err = fmt.Errorf("the check takes a %T, and the resource is a %T", typed, obj)
	} else if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed)
	}
	return typed, err
}
