package state

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A Blockage is something outside the operator's power that keeps a pod from working.
type Blockage struct {
	*FaultKind
	// Pod is empty if it holds back the whole database. Component is then empty too.
	Pod, Component string
	// Cause is a word by which a message would give it.
	Cause string
}

// Vague reports whether no operator could tell which pod is blocked.
func (b Blockage) Vague() bool { return b.Pod == "" || b.Has(Partitions) }

var (
	noRoom    = &FaultKind{Name: "unschedulable"}
	lostClaim = &FaultKind{Name: "lose-disk"}
)

// Blockages returns those that hold now.
func (s *State) Blockages() (all []Blockage) {
	for _, name := range s.PodNames() {
		pod, component := s.Pods[name], s.Shape.Component(name)
		if s.lacksNode(pod) {
			all = append(all, Blockage{noRoom, name, component, "unschedulable"})
		}
		for _, f := range s.Faults {
			switch active := f.Until > s.Now(); {
			case active && f.Has(DownsNode) && pod.Spec.NodeName == f.Node:
				all = append(all, Blockage{f.FaultKind, name, component, f.Node})
			case active && f.Blocks != nil && f.Pods[0] == name && f.Blocks(pod):
				all = append(all, Blockage{f.FaultKind, name, component, f.Cause})
			}
		}
	}
	if fault := s.UnrecoverableBy(); fault != "" {
		all = append(all, Blockage{FaultKind: &FaultKind{Name: fault}})
	}
	return all
}

// LostClaims returns a blockage for each pod whose claim is Lost, which only a person can be expected to replace.
func (s *State) LostClaims() (all []Blockage) {
	for _, name := range s.PodNames() {
		if slices.ContainsFunc(ClaimsOf(s.Pods[name]), s.IsLost) {
			all = append(all, Blockage{FaultKind: lostClaim, Pod: name, Component: s.Shape.Component(name)})
		}
	}
	return all
}

// IsLost reports whether a claim's volume is.
func (s *State) IsLost(claim string) bool {
	return s.Claims[claim] != nil && s.Claims[claim].Status.Phase == corev1.ClaimLost
}

// HoldsBack reports whether trouble in one component can hold another back, where "" is all. All depend on the quorum's.
func (s *State) HoldsBack(troubled, other string) bool {
	return troubled == "" || other == "" || troubled == other || troubled == cmp.Or(s.QuorumComponent(), troubled)
}

// BlockagesOf returns those that can hold a component back.
func (s *State) BlockagesOf(component string) []Blockage {
	return slices.DeleteFunc(s.Blockages(), func(b Blockage) bool { return !s.HoldsBack(b.Component, component) })
}
