package props

import (
	"strconv"
	"strings"
	"time"

	"github.com/driftsim/driftsim/model"
)

// drawnParameter is the one that generated plans set.
const drawnParameter = "max_connections"

// fill draws the arguments.
func (d *drawer) fill(s *Step, v *verb) {
	component := oneOf(d, d.components...)
	for _, p := range v.params {
		switch p.usage {
		case componentParam.usage:
			if s.component = component.Name; (v.name == "stop" || v.name == "start") && d.chance(75) {
				s.component = everything
			}
		case instanceParam.usage:
			if s.component, s.index = component.Name, d.below(int(component.Replicas)+1); d.chance(30) {
				s.index = leader
			}
		case countParam.usage:
			if s.count = oneOf(d, 1, 1, 1, 2); v.name == "scale-to" {
				s.count = 1 + d.below(int(component.Replicas)+2)
			}
		case durationParam.usage:
			s.duration = oneOf(d, d.pause(), d.pause(), 5*time.Minute, 20*time.Minute) + time.Second
		case spellParam.usage, lastsParam.usage:
			if s.duration = oneOf(d, d.pause(), d.pause(), 7*time.Minute) + time.Second; p.usage == lastsParam.usage && d.chance(20) {
				s.duration = held
			}
		case writeParam.usage:
			s.count = 1 + d.below(oneOf(d, 4, 16, 32))
		case kindParam.usage:
			s.kind = oneOf(d, oneOf(d, d.kinds[:4]...), oneOf(d, d.kinds...))
		case cpuParam.usage:
			s.cpu = d.cpu()
		case memoryParam.usage:
			s.memory = d.memory()
		case settingParam.usage:
			s.text = drawnParameter + "=" + oneOf(d, "", "200", "500", "1000")
		case editsParam.usage:
			s.text = d.edits(component)
		}
	}
}

func (d *drawer) cpu() string {
	if d.chance(10) {
		return "100" // no default node has room
	}
	return oneOf(d, "500m", "1", "2", "4")
}

func (d *drawer) memory() string { return oneOf(d, "2Gi", "4Gi", "8Gi", "16Gi") }

func (d *drawer) edits(component model.ComponentSpec) string {
	var chosen []string
	for len(chosen) == 0 {
		for _, edit := range [...]string{
			"replicas=" + strconv.Itoa(1+d.below(int(component.Replicas)+2)), "cpu=" + d.cpu(), "memory=" + d.memory(),
			"grow=1", drawnParameter + "=" + oneOf(d, "200", "500"), "version=next",
		} {
			if d.chance(30) {
				chosen = append(chosen, edit)
			}
		}
	}
	return strings.Join(chosen, ",")
}

// pause is on the scale of a call, of a pod's start, or of a drain.
func (d *drawer) pause() time.Duration {
	return time.Duration(d.below(oneOf(d, 1, 10, 60, 300))) * time.Second
}
