package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftsim/driftsim/props/internal/state"
	"github.com/driftsim/driftsim/sim"
)

// Conventions judges a status at rest by what its fields mean in most operators.
func Conventions(s *state.State, sheet *Sheet) {
	if s.Shape.Terminating() || s.Paused() || s.Restless != nil {
		return
	}
	status, families := s.Status(), s.PodFamilies()
	for _, signal := range status.Signals {
		readyOverPods(s, sheet, status, signal, families)
	}
	readyCounts(s, sheet, families)
	// An operator may hold these back for as long as anything is amiss.
	if !s.Healthy() || s.ActiveFault() != "" || s.Refusal(0) != "" || len(s.World.Failures()) > 0 || !judgedByPods(s) {
		return
	}
	observed(s, sheet, status)
	if !slices.ContainsFunc(families, func(f state.Family) bool { return f.Wanted > 0 }) {
		return // to be ready with no pods or not is a matter of taste
	}
	for _, signal := range status.Signals {
		sheet.Run(NotReady)
		if !signal.Ready && !slices.ContainsFunc(families, func(f state.Family) bool { return f.Wanted == 0 && hasWorkload(s, f) }) {
			sheet.Break(NotReady, s.Ref, "every pod is ready and nothing moves, yet %s says %s", s.Ref.Name, signal.Text)
		}
	}
}

// hasWorkload tells a family that is scaled to zero from one that has been removed.
func hasWorkload(s *state.State, f state.Family) bool {
	return slices.ContainsFunc(s.Sorted(), func(child *state.Child) bool {
		_, _, isWorkload := state.Replicas(child.Object)
		return isWorkload && child.Ref.Name == f.Name
	})
}

// judgedByPods is false if the operator may be waiting for something that the world never gives.
func judgedByPods(s *state.State) bool {
	return !s.AskedStandIn && !slices.ContainsFunc(s.Sorted(), func(child *state.Child) bool {
		actedOn := child.Ref.Group == "" || slices.Contains([]string{"apps", "batch", "policy"}, child.Ref.Group) || strings.HasSuffix(child.Ref.Group, ".k8s.io")
		return sim.Inert(schema.GroupKind{Group: child.Ref.Group, Kind: child.Ref.Kind}, child.Object) != "" || !actedOn && state.Content(child.Object)["status"] == nil
	})
}

func observed(s *state.State, sheet *Sheet, status state.Status) {
	generation := s.Resource.GetGeneration()
	if status.HasObserved {
		sheet.Run(Generation)
	}
	if status.HasObserved && status.Observed != generation {
		sheet.Break(Generation, s.Ref, "%s is at generation %d and nothing moves, yet its observedGeneration is %d", s.Ref.Name, generation, status.Observed)
		return
	}
	for _, signal := range status.Signals {
		if cmp.Or(signal.Observed, generation) != generation {
			sheet.Break(Generation, s.Ref, "%s is at generation %d and nothing moves, yet its condition %s was observed at %d", s.Ref.Name, generation, signal.Name, signal.Observed)
		}
	}
}

// readyOverPods takes Available to promise one pod, as a Deployment's does. Ready promises all, or a majority if another condition owns up.
func readyOverPods(s *state.State, sheet *Sheet, status state.Status, signal state.Signal, families []state.Family) {
	if !signal.Ready || len(families) == 0 {
		return
	}
	sheet.Run(Ready)
	available := strings.HasSuffix(signal.Name, "Available")
	for _, f := range families {
		needed := f.Wanted
		if available {
			needed = min(f.Wanted, 1)
		} else if status.Unsettled {
			needed = min(f.Wanted, f.Wanted/2+1)
		}
		// Which family matters to availability is the operator's affair, but the largest surely does.
		minor := slices.ContainsFunc(families, func(other state.Family) bool { return other.Wanted >= f.Wanted && other.Serving > 0 })
		if ready := countReady(f.Pods); ready < needed && (!minor || !available && !status.Unsettled) {
			sheet.Break(Ready, s.Ref, "only %d of the %d pods of %s are ready, yet the %s says %s", ready, f.Wanted, f.Name, s.Ref.Kind, signal.Text)
		}
	}
}

func countReady(pods []*corev1.Pod) (n int) {
	for _, pod := range pods {
		if state.Ready(pod) {
			n++
		}
	}
	return n
}

var countField = regexp.MustCompile(`^(?i:(ready|available)(\w*?)(replicas|members|nodes|instances|pods|count)|ready|(replicas|members|nodes|instances|pods)ready)$`)

// readyCounts accepts a count that is true of any set of families, since nothing says which it is about.
func readyCounts(s *state.State, sheet *Sheet, families []state.Family) {
	state.Leaves(s.Content()["status"], nil, func(path []string, value any) {
		count, isNumber := value.(int64)
		match := countField.FindStringSubmatch(path[len(path)-1])
		if !isNumber || match == nil || len(families) == 0 || !judgedByPods(s) {
			return
		}
		sheet.Run(ReadyCount)
		partial := len(path) > 1 || match[2] != ""
		if count == 0 && partial || possibleCounts(s, families, strings.EqualFold(match[1], "available"))[int(count)] {
			return
		}
		ready, field := 0, "status."+strings.Join(path, ".")
		for _, f := range families {
			ready += countReady(f.Pods)
		}
		sheet.Break(ReadyCount, s.Ref, "%s of %s is %d, but %d pods are ready", field, s.Ref.Name, count, ready).Key = path[len(path)-1]
	})
}

// possibleCounts leaves open whether a pod counts that is about to go, or that the database may not vouch for.
// To some operators, any pod that runs is available.
func possibleCounts(s *state.State, families []state.Family, loosely bool) map[int]bool {
	sums := map[int]bool{}
	for _, f := range families {
		least, most := f.Serving, countReady(f.Pods)
		if loosely {
			most = len(f.Pods)
		}
		if s.Database.Engine != "" && (s.ActiveFault() != "" || !s.Healthy()) {
			least = 0
		}
		more := map[int]bool{}
		for n := least; n <= most; n++ {
			more[n] = true
			for sum := range sums {
				more[sum+n] = true
			}
		}
		maps.Copy(sums, more)
	}
	return sums
}
