package plan

import "time"

// Dice make the choices that a plan is drawn from: each call returns a number below n.
type Dice func(n int) int

// Chance is true that many times in a hundred.
func (d Dice) Chance(percent int) bool { return d(100) < percent }

// Pause is on the scale of a call, of a pod's start, or of a drain.
func (d Dice) Pause() time.Duration {
	return time.Duration(d(OneOf(d, 1, 10, 60, 300))) * time.Second
}

// Idle draws an idle step.
func (d Dice) Idle() Step {
	return Step{Verb: "idle", Duration: OneOf(d, d.Pause(), d.Pause(), 5*time.Minute, 20*time.Minute) + time.Second}
}

// OneOf draws one of the options.
func OneOf[T any](d Dice, options ...T) T { return options[d(len(options))] }
