//go:build ignore

package net

import (
	"context"
	"runtime"
	"time"
	_ "unsafe"
)

// These are for controller-runtime, which does not import this package.

//go:linkname lockstepBegan
func lockstepBegan(controller, namespace, name string) {
	lockstepSend(message{kind: msgReconcile, id: lockstepGoroutine(), text: []string{controller, namespace, name}})
}

//go:linkname lockstepEnded
func lockstepEnded(requeueAfter time.Duration, err error) {
	m := message{kind: msgResult, id: lockstepGoroutine(), n: int64(requeueAfter)}
	if err != nil {
		m.text = []string{err.Error()}
	}
	lockstepSend(m)
}

// lockstepPanicked waits for the world to hear, since the panic may end the program.
//
//go:linkname lockstepPanicked
func lockstepPanicked(value string) {
	stack := make([]byte, 64<<10)
	stack = stack[:runtime.Stack(stack, false)]
	lockstepAsk(context.Background(), message{kind: msgPanic, n: lockstepGoroutine(), text: []string{value, string(stack)}}).await()
}
