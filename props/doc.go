// Package props searches for plans under which Kubernetes and a database disagree.
//
// A [Plan] is a seed, a starting resource and a list of steps. [Run] plays one
// against the operator of a [Scenario], and judges it by the rules of six invariants and by
// any of the user's own. [Check] does so for many plans in a test, [Fuzz] under
// go test -fuzz, and [Hunt] in a program. Each shrinks a plan that fails to the few
// steps that matter.
//
// The invariants are below. docs/rules.md has a row for each of their rules.
//
//   - membership: at rest, the pods and the database's registry are one set.
//   - one-writer: no two members acknowledge writes, and role labels tell the truth.
//   - durability: every acknowledged write is on some disk, and on the writer's.
//   - availability: no act of the operator takes down more than may go, and a failover ends.
//   - truthful-status: what the status says is so.
//   - convergence: a resource ends as a new one would, whatever the faults, and the
//     operator does not panic, loop, leak or keep failing.
package props
