// Package sim is a deterministic in-memory Kubernetes cluster, with databases
// that keep membership and data of their own.
//
// [Run] makes a [World], hosts an operator in it through its unmodified set-up
// function, and hands it to a callback. Time is virtual, also for time.Now,
// time.Sleep and context deadlines, and passes whenever the callback waits. The
// same seed and the same calls give the same world.
//
// Channels, timers and goroutines made in a world belong to it. Using one in
// another world, say through a package-level variable, is a fatal error of the
// Go runtime; an operator that does so needs a process for each world.
package sim
