package search

import "runtime"

// CollectRarely trades memory for time until done is called. A run keeps a few megabytes
// and drops many more, so Go would collect several times in each. A ballast, which is
// never touched, makes room for that garbage without changing the settings of the process.
func CollectRarely() (done func()) {
	ballast := make([]byte, 64<<20)
	return func() { runtime.KeepAlive(ballast) }
}
