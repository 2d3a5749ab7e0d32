package check

import (
	"slices"
	"strings"
)

// The rules. An id begins with its invariant, and has a row in docs/rules.md.
const (
	Registry = "membership/registry"

	TwoWriters = "one-writer/writers"
	RoleLabel  = "one-writer/label"

	LostWrite    = "durability/disk"
	WriterBehind = "durability/writer"

	Quorum       = "availability/quorum"
	UpgradeOrder = "availability/upgrade-order"
	Failover     = "availability/failover"
	Service      = "availability/service"
	Disruption   = "availability/disruption"

	Generation = "truthful-status/generation"
	Early      = "truthful-status/early"
	Ready      = "truthful-status/ready"
	NotReady   = "truthful-status/not-ready"
	ReadyCount = "truthful-status/count"
	Running    = "truthful-status/running"
	Outcome    = "truthful-status/outcome"
	Applied    = "truthful-status/applied"
	Cause      = "truthful-status/cause"

	Panic      = "convergence/panic"
	Exit       = "convergence/exit"
	Forbidden  = "convergence/forbidden"
	Goroutines = "convergence/goroutines"
	Loop       = "convergence/loop"
	Rest       = "convergence/rest"
	Failing    = "convergence/error"
	Pods       = "convergence/pods"
	Schedule   = "convergence/schedule"
	Recovery   = "convergence/recovery"
	Drain      = "convergence/drain"
	Deletion   = "convergence/deletion"
	Leak       = "convergence/leak"
	Fresh      = "convergence/fresh"
	Twin       = "convergence/twin"
	Remade     = "convergence/remade"
	Request    = "convergence/request"
	Grounds    = "convergence/grounds"
	Steady     = "convergence/steady"
)

// The rules of evidence. A run that breaks one is inconclusive.
const (
	Evidence = "evidence"

	Acts   = "evidence/operator"
	Served = "evidence/api"
	Nodes  = "evidence/nodes"
	InTime = "evidence/time"

	// Of these, a campaign needs only one run that has it.

	HasChildren = "evidence/children"
	HasDatabase = "evidence/database"
	HasWrites   = "evidence/writes"
	HasEdits    = "evidence/edits"
	ReachedEnd  = "evidence/end"
	WasReady    = "evidence/ready"
)

// AnyRunWillDo reports whether a rule is evidence that one run of a campaign can give for all.
func AnyRunWillDo(rule string) bool {
	return slices.Contains([]string{HasChildren, HasDatabase, HasWrites, HasEdits, ReachedEnd, WasReady}, rule)
}

// SpoilsTheEnd reports whether a run that breaks a rule may well end with the wrong objects.
func SpoilsTheEnd(rule string) bool {
	passing := []string{Generation, Early, Ready, NotReady, ReadyCount, Disruption, Drain, Goroutines, Leak, Remade}
	return !IsEvidence(rule) && !slices.Contains(passing, rule)
}

// own begins the id of a user's invariant, which goes on with its name.
const own = "own/"

// InvariantOf returns the name of a rule's invariant.
func InvariantOf(rule string) string {
	if name, ok := strings.CutPrefix(rule, own); ok {
		return name
	}
	invariant, _, _ := strings.Cut(rule, "/")
	return invariant
}

// IsOwn reports whether a rule is one of the user's invariants.
func IsOwn(rule string) bool { return strings.HasPrefix(rule, own) }

// IsEvidence reports whether breaking a rule makes a run inconclusive.
func IsEvidence(rule string) bool { return strings.HasPrefix(rule, Evidence+"/") }

// BuiltIn reports whether a name is one of the six invariants'.
func BuiltIn(invariant string) bool {
	return slices.Contains([]string{"membership", "one-writer", "durability", "availability", "truthful-status", "convergence"}, invariant)
}
