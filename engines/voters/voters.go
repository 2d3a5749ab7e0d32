// Package voters counts what is left of a quorum, so that an [engines.Admin] can
// tell whether a member may stop or leave. It ships to production, and judges
// only by what an operator can see: the pods of an [engines.Site], and the
// voting members as the database lists them. Its errors read as the reason for a wait.
package voters

import (
	"fmt"

	"github.com/driftsim/driftsim/engines"
)

// Majority returns how many of n make a quorum.
func Majority(n int) int { return n/2 + 1 }

// Working reports whether a member is up by both accounts. A registry alone may
// call a dead member alive for a while.
func Working(site *engines.Site, m engines.Member) bool {
	return m.Alive && (m.Instance == "" || site.Instance(m.Instance).Up)
}

// besides counts the voters other than the instance, and those of them that work.
func besides(site *engines.Site, voters []engines.Member, instance string) (others, working int) {
	for _, m := range voters {
		if m.Instance != instance {
			if others++; Working(site, m) {
				working++
			}
		}
	}
	return others, working
}

// CheckStop returns nil if the group keeps its quorum while the instance is
// down. It lets a group of one or two go down, as it must to be restarted at all.
func CheckStop(site *engines.Site, voters []engines.Member, instance string) error {
	others, working := besides(site, voters, instance)
	if need := min(Majority(others+1), others); others < len(voters) && working < need {
		return fmt.Errorf("%d of the other voters work, and it takes %d", working, need)
	}
	return nil
}

// CheckRemove returns nil if the voters that would remain have a quorum.
func CheckRemove(site *engines.Site, voters []engines.Member, instance string) error {
	if others, working := besides(site, voters, instance); working < Majority(others) {
		return fmt.Errorf("%d of the %d voters that would remain work, which is no quorum", working, others)
	}
	return nil
}
