package props

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

const (
	// window is how long a fault may go unnoticed: a dead member reads alive for
	// up to 20 s, and the operator needs a poll after that.
	window, poll = 30 * time.Second, 10 * time.Second
	// aftermath is how long a fault may hold a pod back once it has healed: the kubelet's longest back-off.
	aftermath = 5 * time.Minute
)

func (j *judge) excuse(invariant, fault string) {
	if fault == unsafeSpec {
		j.count("refused spec")
	} else {
		j.count("excuse " + invariant + " by " + fault)
	}
}

// countRun says whether the run had faults, and excuses. A size that no node has room for is a fault of a kind.
func (j *judge) countRun() {
	kind := "run without faults"
	if len(j.faults) > 0 {
		kind = "run with faults"
	} else if j.crowded {
		kind = "run with only a lack of room"
	}
	j.count(kind)
	for what := range j.result.Counts {
		if strings.HasPrefix(what, "excuse ") {
			j.count(kind + ", excused")
			return
		}
	}
}

// unnoticed reports whether a fault that the operator cannot be expected to
// have seen has struck one of the pods. It counts the excuse.
func (j *judge) unnoticed(invariant string, pods []string) bool {
	j.noteHidden()
	// The window does not run while there is no leader to miss heartbeats, or while the operator is blind.
	since, pauses := j.world.Elapsed()-window, slices.Clone(j.leaderless)
	for _, f := range j.faults {
		if f.has(blinds) {
			pauses = append(pauses, f.spell)
		}
	}
	slices.SortFunc(pauses, func(a, b spell) int { return cmp.Compare(b.until, a.until) })
	for _, pause := range pauses {
		if pause.until >= since {
			since = min(since, pause.from-window)
		}
	}
	for _, f := range slices.Backward(j.faults) {
		struck := slices.ContainsFunc(f.pods, func(pod string) bool { return slices.Contains(pods, pod) })
		if f.has(sudden) && struck && max(f.from, f.hidden+poll-window) >= since {
			j.excuse(invariant, f.name)
			return true
		}
	}
	return false
}

// noteHidden finds the members that are stopped or cut off, and that both Kubernetes and the
// database still call healthy. With no leader to miss heartbeats, that outlasts the window.
func (j *judge) noteHidden() {
	for i, f := range j.faults {
		if f.has(silences|severs) && f.until > j.world.Elapsed() && slices.ContainsFunc(f.pods, func(name string) bool {
			return j.pods[name] != nil && podReady(j.pods[name]) && (f.has(severs) || j.pods[name].Spec.NodeName == f.node) && j.database.Member(name).Alive
		}) {
			j.faults[i].hidden = j.world.Elapsed()
		}
	}
}

// delayed returns the longest of the faults that held a request up, if they have
// lately taken up minutes and its message names an instance that has yet to recover.
func (j *judge) delayed(r *request) (longest string) {
	now := j.world.Elapsed()
	var total, most time.Duration
	for _, f := range j.faults {
		if !f.has(blinds) && !slices.ContainsFunc(f.pods, func(pod string) bool { return j.holds(j.componentOf(pod), j.heldBy(r)) }) {
			continue
		}
		lasted := max(0, min(f.until, now)-max(f.from, now-3*aftermath))
		if total += lasted; lasted > most {
			longest, most = f.name, lasted
		}
	}
	if total < aftermath || !slices.ContainsFunc(j.disagreements(), func(d disagreement) bool { return names(r.Status.Message, d.instance) }) {
		return ""
	}
	return longest
}
