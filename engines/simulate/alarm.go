package simulate

import (
	"time"

	"github.com/driftsim/driftsim/engines"
)

// Between draws a duration from least up to most, which must be greater, in whole milliseconds.
func Between(w engines.World, least, most time.Duration) time.Duration {
	return (least + time.Duration(w.Rand().Int64N(int64(most-least)))).Truncate(time.Millisecond)
}

// An Alarm is a timer that is set at most once at a time. The zero Alarm is not set.
type Alarm struct{ stop func() }

// Set runs f after d. It does nothing if the alarm is set already.
func (a *Alarm) Set(w engines.World, d time.Duration, f func()) {
	if a.stop == nil {
		a.stop = w.After(d, func() {
			a.stop = nil
			f()
		})
	}
}

// AtTick sets the alarm for the next round of a daemon with that period. A
// daemon's rounds are only run while they could change something.
func (a *Alarm) AtTick(w engines.World, period time.Duration, f func()) {
	a.Set(w, period-time.Duration(time.Now().UnixNano())%period, f)
}

// IsSet reports whether the alarm has yet to go off.
func (a *Alarm) IsSet() bool { return a.stop != nil }

// Cancel unsets the alarm, if it is set.
func (a *Alarm) Cancel() {
	if a.stop != nil {
		a.stop()
		a.stop = nil
	}
}
