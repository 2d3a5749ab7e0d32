//go:build ignore

package runtime

import "unsafe"

// The pipes to the world.
const lockstepIn, lockstepOut = 3, 4

var lockstep struct {
	greeting struct {
		seed [32]byte
		now  int64
	}
	// driver is the goroutine that speaks to the world, while it waits for all others to block.
	driver guintptr
	// horizon is the time up to which the clock may move without the world. next is that of the next timer, or 0.
	horizon, next int64
}

// lockstepGreet runs before anything is drawn or timed.
func lockstepGreet() {
	size := int32(unsafe.Sizeof(lockstep.greeting))
	if read(lockstepIn, unsafe.Pointer(&lockstep.greeting), size) != size {
		print("this program is built to run in lockstep with a simulated world, and cannot run alone\n")
		exit(2)
	}
	startupRand, faketime = lockstep.greeting.seed[:], lockstep.greeting.now
}

// lockstepIdle is called by the scheduler when nothing can run. It moves the clock, or else hands over to the driver.
func lockstepIdle(nextTimer int64) (run *g, lookAgain bool) {
	driver := lockstep.driver.ptr()
	if driver != nil && nextTimer != 0 && nextTimer <= lockstep.horizon {
		faketime = max(faketime, nextTimer)
		return nil, true
	}
	lockstep.driver, lockstep.next = 0, nextTimer
	return driver, false
}

// lockstepAwaitIdle returns the time of the next timer, once nothing can run.
//
//go:linkname lockstepAwaitIdle
func lockstepAwaitIdle() int64 {
	lockstep.driver.set(getg())
	gopark(nil, nil, waitReasonZero, traceBlockGeneric, 1)
	return lockstep.next
}

//go:linkname lockstepSetClock
func lockstepSetClock(now, horizon int64) { faketime, lockstep.horizon = max(faketime, now), horizon }

// lockstepLastTimer returns how far off the last timer is, of those within limit.
//
//go:linkname lockstepLastTimer
func lockstepLastTimer(limit int64) (farthest int64) {
	for _, entry := range getg().m.p.ptr().timers.heap {
		if wait := entry.timer.when - faketime; entry.timer.state&timerZombie == 0 && wait <= limit {
			farthest = max(farthest, wait)
		}
	}
	return farthest
}

//go:linkname lockstepGoroutine
func lockstepGoroutine() int64 { return int64(getg().goid) }

//go:linkname lockstepHeap
func lockstepHeap() uint64 { return gcController.heapLive.Load() }

// lockstepTransfer reads or writes all of b without the scheduler's knowledge. It ends the program if the world has gone.
//
//go:linkname lockstepTransfer
func lockstepTransfer(b []byte, out bool) {
	for len(b) > 0 {
		n := int32(min(len(b), 1<<30))
		if out {
			n = write1(lockstepOut, unsafe.Pointer(&b[0]), n)
		} else {
			n = read(lockstepIn, unsafe.Pointer(&b[0]), n)
		}
		if n > 0 {
			b = b[n:]
		} else if n != -_EINTR {
			exit(0)
		}
	}
}
