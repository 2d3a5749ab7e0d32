package host

import (
	"fmt"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/driftsim/driftsim/sim/internal/store"
)

// wrappers is how many structs deep a controller is looked for.
const wrappers = 4

// refuseWrapped is an error for a runnable that hides a controller. That one would
// keep its own queue, so the world could neither order its work nor see it fail.
func refuseWrapped(r manager.Runnable) error {
	v := reflect.ValueOf(r)
	if !v.MethodByName("Reconcile").IsValid() || !hidesController(v, wrappers) {
		return nil
	}
	return store.Unsupported(fmt.Sprintf("a controller wrapped in a %T; add the controller itself to the manager, and wrap its reconciler", r))
}

// hidesController passes over one that is hosted already, which a reconciler may keep in order to add watches.
func hidesController(v reflect.Value, depth int) bool {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct || depth < 0 {
		return false
	}
	if isController(v) {
		do := v.FieldByName("Do").Elem()
		return !do.IsValid() || do.Type().PkgPath() != reflect.TypeFor[Operator]().PkgPath()
	}
	if v.Type() == reflect.TypeFor[Operator]() { // the world lies behind it
		return false
	}
	for _, field := range v.Fields() {
		if hidesController(field, depth-1) {
			return true
		}
	}
	return false
}

func isController(v reflect.Value) bool {
	if v.Kind() != reflect.Struct {
		return false
	}
	_, hasQueue := v.Type().FieldByName("NewQueue")
	do, hasDo := v.Type().FieldByName("Do")
	return hasQueue && hasDo && do.Type.Kind() == reflect.Interface
}
