package props

import (
	"strings"

	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

func (j *judge) checkDurability(cause sim.Entry) {
	if j.terminating() && j.cluster.Spec.TerminationPolicy != model.Halt {
		return // the user asked for it
	}
	j.count("check " + durability)
	for _, g := range j.database.Groups {
		if !g.Lost {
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
