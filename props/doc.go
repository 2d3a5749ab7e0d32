// Package props searches for plans under which Kubernetes and a database disagree.
//
// A [Plan] is a seed, a starting resource and a list of steps. [Run] plays one
// against the operator of a [Scenario], and judges it by six invariants and any
// of the user's own. [Check] does so for many random plans in a test, [Fuzz] under
// go test -fuzz, and [Hunt] in a program. Each shrinks a plan that fails to the few
// steps that matter.
//
// The invariants are:
//
//   - membership: at rest, the wanted instances, the running pods and the
//     database's registry are one set, all alive, with one cluster id.
//   - one-writer: no two members acknowledge writes, and role labels tell the truth.
//   - durability: every acknowledged write is on some disk.
//   - availability: no act of the operator costs the quorum of something that
//     is meant to tolerate a loss.
//   - truthful-status: Succeed and Running are true, and a blockage is reported with its cause.
//   - convergence: requests, drains and deletions end, refusals have grounds, and the
//     operator does not panic, loop, leak or leave orphans.
package props
