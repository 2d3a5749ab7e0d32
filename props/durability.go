package props

import (
	"strings"

	"github.com/driftsim/driftsim/sim"
)

func (j *judge) checkDurability(cause sim.Entry) {
	if !j.keepsData() {
		return // the user asked for it
	}
	j.count("check " + durability)
	for _, g := range j.database.Groups {
		if !g.Lost && !g.Stranded && len(g.Up) == len(g.Members) && len(g.Up) >= g.Copies {
			delete(j.wounds, g.Name)
		}
		if !g.Lost || j.wounds[g.Name] != "" { // that excuse is counted at rest
			continue
		}
		if claim, ok := strings.CutPrefix(cause.Subject, "Disk/"); ok {
			j.violate(durability, "the disk of %s was destroyed with the only current copy of %s", claim, g.Name)
		} else {
			j.violate(durability, "%s has lost its only current copy", g.Name)
		}
		return
	}
}

// ruin returns the fault that has left a group beyond any operator's repair, or "".
func (j *judge) ruin() string {
	for _, g := range j.database.Groups {
		if fault := j.wounds[g.Name]; fault != "" && (g.Lost || g.Stranded) {
			return fault
		}
	}
	return ""
}
