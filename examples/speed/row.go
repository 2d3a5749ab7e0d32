//go:build unix

package main

import (
	"fmt"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// A work sets itself up, and then repeats for as long as its timer says.
type work struct {
	name string
	do   func(*timer)
}

// A row compares a work with a baseline, if it has one.
type row struct {
	work
	baseline work
	// The target, if any: to be so many times as fast as the baseline, or to cost at most so many of it.
	faster, atMost float64
	under          time.Duration // the target of a row with no baseline
}

var verdict = map[bool]string{true: "met", false: "**missed**"}

func (r row) measure(m meter) string {
	took := m.measure(r.work)
	if r.under > 0 {
		return fmt.Sprintf("| %s | %s | | | under %s: %s |", r.name, short(took), short(r.under), verdict[took < r.under])
	}
	if r.baseline.do == nil {
		return fmt.Sprintf("| %s | %s | | | |", r.name, short(took))
	}
	base := m.measure(r.baseline)
	if base == 0 {
		return fmt.Sprintf("| %s | %s | %s: not measured | | |", r.name, short(took), r.baseline.name)
	}
	cost := float64(took) / float64(base)
	ratio, target := digits(1/cost)+"x as fast", ""
	if cost > 1 {
		ratio = digits(cost) + " of it"
	}
	if r.faster > 0 {
		target = fmt.Sprintf("%vx: %s", r.faster, verdict[1/cost >= r.faster])
	} else if r.atMost > 0 {
		ratio, target = digits(cost)+" of it", fmt.Sprintf("at most %v: %s", r.atMost, verdict[cost <= r.atMost])
	}
	return fmt.Sprintf("| %s | %s | %s: %s | %s | %s |", r.name, short(took), r.baseline.name, short(base), ratio, target)
}

// digits keeps three.
func digits(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func short(d time.Duration) string {
	switch {
	case d >= time.Second:
		return digits(d.Seconds()) + " s"
	case d >= time.Millisecond:
		return digits(d.Seconds()*1e3) + " ms"
	}
	return digits(d.Seconds()*1e6) + " µs"
}

// A meter measures each work once.
type meter struct {
	budget   time.Duration
	measured map[string]time.Duration
}

func (m meter) measure(w work) time.Duration {
	if _, ok := m.measured[w.name]; !ok {
		t := &timer{budget: m.budget, clock: cpuTime}
		w.do(t)
		m.measured[w.name] = t.spent / time.Duration(max(t.n, 1)*max(t.batch, 1))
	}
	return m.measured[w.name]
}

// A timer is to a work what testing.B is to a benchmark. That one would read
// the virtual clock inside a world, and count what other processes do.
type timer struct {
	budget, began, spent time.Duration
	clock                func() time.Duration
	n, check             int
	batch                int // how many pieces of work a round has, if more than one
}

// next reports whether to go round again, and n then counts this round.
func (t *timer) next() bool {
	switch t.n {
	case 0:
		runtime.GC()
		t.began, t.check = t.clock(), 1
	case t.check: // reading the clock costs as much as some works
		if t.spent = t.clock() - t.began; t.spent >= t.budget {
			return false
		}
		t.check += t.n/4 + 1
	}
	t.n++
	return true
}

// batches sets batch, unless there is no budget, and returns it.
func (t *timer) batches(n int) int {
	if t.batch = n; t.budget == 0 {
		t.batch = 1
	}
	return t.batch
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// must panics, because the figure of a work that failed would mean nothing.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}
