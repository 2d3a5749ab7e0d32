package state

import "slices"

// A Disagreement is an instance of which spec, pods and database say different things.
type Disagreement struct {
	Instance string
	// What goes on from the instance's name. It names nothing else, so it also tells one sort from another.
	What string
	// Unready says that the pod itself is what is wrong.
	Unready bool
}

func (d Disagreement) String() string { return d.Instance + " " + d.What }

// Disagreements returns one for each instance that has any.
func (s *State) Disagreements() (all []Disagreement) {
	if s.Shape.Terminating() {
		return nil
	}
	names, known := s.Shape.Wanted()
	slices.Sort(names)
	for _, name := range s.Instances() {
		_, wanted := slices.BinarySearch(names, name)
		pod := s.Pods[name]
		if !known && Finished(pod) {
			continue
		}
		if what := s.disagreement(name, wanted, known); what != "" {
			all = append(all, Disagreement{name, what, pod != nil && (!Ready(pod) || s.Leaving[name])})
		}
	}
	return all
}

// disagreement is told whether the instance is wanted, and whether that is known.
func (s *State) disagreement(name string, wanted, known bool) string {
	pod, member, engine := s.Pods[name], s.Database.Member(name), s.Database.Engine
	component := s.Shape.Component(name)
	switch stopped := component != "" && s.Shape.Stopped(component); {
	case stopped && pod != nil:
		return "still has a pod, though its component is stopped"
	case stopped:
		return ""
	case pod == nil && member.Registered:
		return "is gone from Kubernetes but still registered in " + engine
	case pod == nil && !known:
		return ""
	case pod == nil:
		return "is wanted but has no pod"
	case known && !wanted:
		return "has a pod but is not wanted"
	case InHook(pod) && member.Running && !started(pod):
		return "is not ready, and its postStart hook has not returned"
	case !Ready(pod) || s.Leaving[name]:
		return "is not ready"
	case !known && !member.Registered && !member.Running: // it runs something else
		return ""
	case !member.Registered:
		return "is ready in Kubernetes but not registered in the database"
	case member.ClusterID != "" && member.ClusterID != s.Database.ClusterID:
		return "is ready in Kubernetes but belongs to another " + engine + " cluster"
	case !member.Alive:
		return "is ready in Kubernetes but not alive in " + engine
	case !member.Running:
		return "is ready and reads alive, but its process is dead"
	}
	return ""
}

// Healthy reports whether nothing disagrees, and each workload has its pods.
func (s *State) Healthy() bool {
	return len(s.Disagreements()) == 0 && len(s.ShortWorkloads()) == 0
}

// ShortWorkloads returns those that have fewer ready pods than they want.
func (s *State) ShortWorkloads() []*Child {
	return slices.DeleteFunc(s.Sorted(), func(child *Child) bool {
		wanted, ready, _ := Replicas(child.Object)
		return ready >= wanted
	})
}
