//go:build ignore

package unix

import "syscall"

func lockstepPath(path string) string { return syscall.LockstepPath(path) }
