// Package props searches for plans under which Kubernetes and a database disagree.
//
// A [Plan] is a seed, a starting cluster and a list of steps. [Run] plays one
// against the operator of a [Scenario] and judges it by six invariants. [Check]
// does so for many random plans in a test, and [Hunt] in a program; both shrink
// a plan that fails to the few steps that matter.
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
