package props

import "time"

// acts returns the share of the user's actions among the steps that are no faults, in percent.
func (d *drawer) acts() int {
	if d.scenario.Cluster != nil {
		return 30
	}
	return 85
}

func (d *drawer) step() Step {
	// A fault that waits for something often gets it next.
	if stunt := d.stunt; stunt != nil {
		if d.stunt = nil; d.draws("expand") && d.chance(60) {
			d.latent = stunt
			return Step{verb: "expand", component: stunt.component, count: 1}
		}
	}
	if latent := d.latent; latent != nil {
		if d.latent = nil; d.chance(50) {
			return Step{verb: "kill", component: latent.component, index: latent.index}
		}
	}
	v := d.verb()
	s := Step{verb: v.name}
	switch {
	case d.stopped != "" && d.chance(70): // a stopped cluster refuses nearly everything, so it is usually started again soon
		v, s.verb, s.component = verbNamed("start"), "start", d.stopped
	case len(d.actions) > 0 && !v.isFault() && d.chance(d.acts()):
		s = oneOf(d, oneOf(d, d.actions...).steps...)
		v = verbNamed(s.verb)
	default:
		d.fill(&s, v)
	}
	d.follow(&s)
	if v.request != nil {
		if s.force = d.chance(d.forced); d.chance(d.hurried) {
			s.deadline = oneOf(d, 10*time.Second, 30*time.Second, 2*time.Minute)
		}
		if d.chance(d.hurried / 2) {
			s.timeout = oneOf(d, 20*time.Second, 2*time.Minute, 15*time.Minute)
		}
	}
	if v.changes() {
		s.overlap = d.chance(d.overlaps)
		if d.inFlight = s.overlap; s.overlap {
			s.next = d.pause()
		}
	}
	return s
}

func (d *drawer) verb() *verb {
	v := oneOf(d, d.mix...)
	// Second thoughts come while something is in flight.
	if d.inFlight && d.draws("cancel") && d.chance(15) {
		v = verbNamed(oneOf(d, "cancel", "revert"))
	}
	// Writes are what a fault can lose.
	if len(d.faults) > 0 && d.draws("write") && d.chance(10) {
		v = verbNamed("write")
	}
	// Faults do most harm while something is in flight.
	if len(d.faults) > 0 && (d.chance(30) || d.inFlight && d.chance(40)) {
		v = oneOf(d, d.faults...)
	}
	return v
}

// follow updates the guesses, and turns many a step that would find nothing to
// act on into the one that prepares for it.
func (d *drawer) follow(s *Step) {
	switch shrinks := s.verb == "scale-in" || s.verb == "offline"; {
	case shrinks && d.grown == "" && d.chance(40):
		*s = Step{verb: "scale-out", component: s.component, count: 1}
	case shrinks && d.grown != "" && d.chance(70):
		s.component, d.grown = d.grown, ""
	case s.verb == "online" && d.offline == "":
		s.verb = oneOf(d, "offline", "rebuild")
	case s.verb == "online":
		s.component, d.offline = d.offline, ""
	case s.verb == "unexpose" && d.exposed == "":
		s.verb = "expose"
	case s.verb == "unexpose":
		s.component, d.exposed = d.exposed, ""
	case verbNamed(s.verb).has(latent):
		d.latent = s
	case verbNamed(s.verb).has(stunts):
		d.stunt = s
	}
	switch s.verb {
	case "expose":
		d.exposed = s.component
	case "scale-out", "online":
		d.grown = s.component
	case "offline", "rebuild":
		d.offline = s.component
	case "stop":
		if d.stopped == "" {
			d.stopped = s.component
		} else {
			d.stopped = everything
		}
	case "start":
		if s.component == d.stopped || s.component == everything {
			d.stopped = ""
		}
	}
}
