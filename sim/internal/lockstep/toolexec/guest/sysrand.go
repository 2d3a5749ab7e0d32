//go:build ignore

package sysrand

import _ "unsafe"

//go:linkname lockstepRand runtime.rand
func lockstepRand() uint64

func lockstepRead(b []byte) {
	for i := range b {
		b[i] = byte(lockstepRand())
	}
}
