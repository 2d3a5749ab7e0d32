//go:build ignore

package controller

import (
	"fmt"
	"time"
	_ "unsafe"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Old releases are compiled as the Go of their day, so this file uses nothing newer.

//go:linkname lockstepBegan net.lockstepBegan
func lockstepBegan(controller, namespace, name string)

//go:linkname lockstepEnded net.lockstepEnded
func lockstepEnded(requeueAfter time.Duration, err error)

//go:linkname lockstepPanicked net.lockstepPanicked
func lockstepPanicked(value string)

func lockstepReconcile(controller string, request interface{}, do func() (reconcile.Result, error)) (result reconcile.Result, err error) {
	if plain, ok := request.(reconcile.Request); ok {
		lockstepBegan(controller, plain.Namespace, plain.Name)
	} else {
		lockstepBegan(controller, "", fmt.Sprintf("%+v", request))
	}
	defer func() {
		if value := recover(); value != nil {
			lockstepPanicked(fmt.Sprint(value))
			panic(value)
		}
		lockstepEnded(result.RequeueAfter, err)
	}()
	return do()
}
