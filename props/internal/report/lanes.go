package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/driftsim/driftsim/props/internal/check"
)

// An axis has a moment for each second in which something happened.
type axis struct {
	times []time.Duration
	views []view
	// edges are where each moment starts and the last one ends, in percent of the width.
	edges []float64
}

func (r *Report) axis() (a axis) {
	frames := r.Record.frames
	seconds := map[time.Duration]bool{r.Record.end.at.Truncate(time.Second): true}
	for _, v := range frames {
		seconds[v.at.Truncate(time.Second)] = true
	}
	for _, e := range r.Record.log {
		seconds[e.at.Truncate(time.Second)] = true
	}
	a.times, a.edges = slices.Sorted(maps.Keys(seconds)), []float64{0}
	for i, t := range a.times {
		for len(frames) > 1 && frames[1].at < t+time.Second {
			frames = frames[1:]
		}
		// A run is seconds of work between hours of rest, so a moment's width is the logarithm of its length.
		width := 1 + a.edges[i]/10 // the last needs room for its marks
		if i+1 < len(a.times) {
			width = 1 + math.Log2((a.times[i+1] - t).Seconds())
		}
		a.views, a.edges = append(a.views, frames[0]), append(a.edges, a.edges[i]+width)
	}
	for i, edge := range a.edges {
		a.edges[i] = math.Round(1e5*edge/a.edges[len(a.times)]) / 1e3
	}
	return a
}

func (a axis) moment(t time.Duration) int {
	i, _ := slices.BinarySearch(a.times, t.Truncate(time.Second))
	return i
}

// A look is what a bar of the chart says, and its class in the page. The zero look has no bar.
type look struct{ Text, Class string }

// A bar is a look from one moment until before another.
type bar struct {
	look
	Left, Width float64
	From, until int
}

func (a axis) bar(s look, from, until int) bar {
	return bar{s, a.edges[from], math.Round(1e3*(a.edges[until]-a.edges[from])) / 1e3, from, until}
}

// bars returns one for each stretch of moments that have the same state.
func (a axis) bars(of func(view) look) (bars []bar) {
	from, was := 0, look{}
	for i := 0; i <= len(a.views); i++ {
		var now look
		if i < len(a.views) {
			now = of(a.views[i])
		}
		if now != was {
			if was != (look{}) {
				bars = append(bars, a.bar(was, from, i))
			}
			from, was = i, now
		}
	}
	return bars
}

type chart struct {
	Ticks, Steps, Faults, Flags []bar
	Lanes                       []lane
}

type lane struct {
	Name                           string
	Kubernetes, Database, Troubles []bar
	Wrong                          bool
}

func (r *Report) chart(a axis) (c chart) {
	for i, t := range a.times {
		if n := len(c.Ticks); n == 0 || a.edges[i]-c.Ticks[n-1].Left > 6 && a.edges[i] < 96 {
			c.Ticks = append(c.Ticks, a.bar(look{Text: clock(t)}, i, i+1))
		}
	}
	// A mark's text has the room until the next, and those of one moment are joined.
	add := func(marks *[]bar, at time.Duration, text, class string) {
		i, n := a.moment(at), len(*marks)
		if n > 0 && (*marks)[n-1].From == i {
			(*marks)[n-1].Text += "; " + text
			return
		}
		if n > 0 {
			(*marks)[n-1] = a.bar((*marks)[n-1].look, (*marks)[n-1].From, i)
		}
		*marks = append(*marks, a.bar(look{text, class}, i, len(a.times)))
	}
	for _, e := range r.Record.log {
		switch {
		case e.who == byPlan && e.what != "load data":
			add(&c.Steps, e.at, e.what, "step")
		case e.who == "fault":
			add(&c.Faults, e.at, e.what, "fault")
		}
	}
	for _, v := range r.Violations {
		add(&c.Flags, v.At, v.Invariant, "breach")
	}

	names := map[string]bool{}
	for _, v := range a.views {
		for _, name := range v.instances {
			names[name] = true
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(names), byOrdinal) {
		c.Lanes = append(c.Lanes, r.instanceLane(a, name))
	}
	if len(c.Lanes) > 8 { // or they could be out of sight
		wrong := slices.DeleteFunc(slices.Clone(c.Lanes), func(l lane) bool { return !l.Wrong })
		c.Lanes = slices.Concat(wrong, slices.DeleteFunc(c.Lanes, func(l lane) bool { return l.Wrong }))
	}
	c.Lanes = slices.Insert(c.Lanes, 0, r.subjectLane(a))
	if len(r.Violations) > 0 && !slices.ContainsFunc(c.Lanes, func(l lane) bool { return l.Wrong }) { // the breach is about no instance
		whole := &c.Lanes[0]
		whole.Troubles, whole.Wrong = append(whole.Troubles, a.bar(look{Class: "wrong"}, a.moment(r.Violations[0].At), len(a.times))), true
	}
	return c
}

func byOrdinal(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// highlight marks the stretch of trouble in which a breach about the lane fell, and more faintly where else the views differ.
func (r *Report) highlight(a axis, l *lane, about func(check.Violation) bool, troubled, differs func(view) bool) {
	stretches := func(class string, holds func(view) bool) []bar {
		return a.bars(func(v view) look {
			if holds(v) {
				return look{Class: class}
			}
			return look{}
		})
	}
	wrong := slices.DeleteFunc(stretches("wrong", troubled), func(b bar) bool {
		return !slices.ContainsFunc(r.Violations, func(v check.Violation) bool { return about(v) && b.From <= a.moment(v.At) && a.moment(v.At) < b.until })
	})
	// While a cluster starts, the views always trail each other.
	started := slices.IndexFunc(r.Record.log, func(e *event) bool { return e.who == byPlan })
	passing := slices.DeleteFunc(stretches("differs", differs), func(b bar) bool {
		return started >= 0 && b.until <= a.moment(r.Record.log[started].at) ||
			slices.ContainsFunc(wrong, func(w bar) bool { return w.From <= b.From && b.until <= w.until })
	})
	l.Troubles, l.Wrong = slices.Concat(passing, wrong), len(wrong) > 0
}
