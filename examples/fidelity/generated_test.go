package fidelity

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	callCount = flag.Int("calls", 20_000, "how many generated calls to compare with the real API server; a twentieth with -short")
	firstSeed = flag.Int("from", 1000, "the seed of the first sequence of those calls")
)

// A mismatch is the first call of a sequence that two sides answer differently.
type mismatch struct {
	call
	want, got answer
	earlier   []answer
}

// only reports whether the answers differ in nothing but values whose paths mention one of the names.
func (m mismatch) only(names ...string) bool {
	differing := m.want.Values.since(m.got.Values)
	maps.DeleteFunc(differing, func(path, _ string) bool { return mentions(path, names...) })
	return m.want.Status == m.got.Status && slices.Equal(m.want.Messages, m.got.Messages) && len(differing) == 0
}

func mentions(text string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(text, name) })
}

// A difference is a mismatch that is known. A sequence ends there, since the two sides have parted.
type difference struct {
	name  string
	shows func(mismatch) bool
}

// quirks are what the real server does and the simulator does not.
var quirks = []difference{
	{"a status write creates a missing Service", func(m mismatch) bool {
		return m.kind == "Service" && m.options["sub"] == "status" && m.got.Status == "404 NotFound" && (m.want.Status == "ok" || m.want.Status == "422 Invalid")
	}},
	{"an ExternalName Service keeps a hidden internalTrafficPolicy", func(m mismatch) bool {
		return m.want.Values["spec.type"] == "ExternalName" && m.only("internalTrafficPolicy", "resourceVersion")
	}},
	{"a status write that names a custom resource's metadata makes a version", func(m mismatch) bool {
		return m.kind == "Widget" && m.options["sub"] == "status" && m.only("resourceVersion")
	}},
	{"scaling has its own rules for who owns the replicas", func(m mismatch) bool {
		scaled := func(to string) bool {
			return slices.ContainsFunc(append(m.earlier, m.want), func(a answer) bool { return a.Status == "ok" && strings.Contains(a.Call, "sub=scale "+to) })
		}
		contested := func(a answer) bool {
			return a.Status == "409 Conflict" && mentions(strings.Join(a.Messages, ""), ".spec.replicas", ".spec.size")
		}
		// Scaling from none to none makes a version, which the next write then lacks.
		outdated := scaled("{spec: {replicas: 0}}") && mentions(strings.Join(m.want.Messages, ""), "has been modified") && m.got.Status != "409 Conflict"
		return outdated || scaled("{") && (m.only("resourceVersion") || contested(m.want) || contested(m.got))
	}},
	{"scaling a custom resource with no spec checks it before it has defaults", func(m mismatch) bool {
		return m.options["sub"] == "scale" && mentions(strings.Join(m.want.Messages, ""), "no such key")
	}},
	{"a deletion that lifts the last finalizer fails its own version precondition", func(m mismatch) bool {
		return m.verb == "delete" && m.has("policy") && m.has("version") && m.want.Status == "409 Conflict" && m.got.Status == "gone"
	}},
	{"deleting a namespace shuffles its finalizers", func(m mismatch) bool {
		return m.kind == "Namespace" && m.verb == "delete" && m.has("policy") && m.only("finalizers")
	}},
}

// agree returns how many answers agree. If not all, it also returns the name of
// the known difference that ended them, or else a diff.
func agree(want, got []answer, known ...difference) (n int, name, diff string) {
	for i := range got {
		if cmp.Equal(want[i], got[i]) {
			continue
		}
		for _, d := range known {
			if d.shows(mismatch{parse(want[i].Call, rowNamespace), want[i], got[i], want[:i:i]}) {
				return i, d.name, ""
			}
		}
		return i, "", cmp.Diff(want[i], got[i])
	}
	return len(got), "", ""
}

// The seeds are fixed, so that CI gives the same verdict twice. -from tries others.
func TestGeneratedCallsLive(t *testing.T) {
	t.Parallel()
	live, wanted := realServer(t), *callCount
	if testing.Short() {
		wanted /= 20
	}
	try := func(calls []string) (want []answer, n int, known, diff string) {
		want = must(live(calls))
		n, known, diff = agree(want, must(simulators["Client"](calls)), quirks...)
		return want, n, known, diff
	}
	var (
		mu             sync.Mutex
		seed, agreed   = *firstSeed, 0
		statuses, ends = map[string]int{}, map[string]int{}
		workers        sync.WaitGroup // a call mostly waits for the server
	)
	for range 12 {
		workers.Go(func() {
			for mu.Lock(); agreed < wanted; {
				calls := anySequence.Example(seed)
				seed++
				mu.Unlock()
				want, n, known, diff := try(calls)
				if diff != "" {
					shortest := shrink(calls[:n+1], func(calls []string) bool { _, _, _, other := try(calls); return other == diff })
					t.Errorf("the last of these calls is answered differently; make them a row:\n%s\n(-real +simulated)\n%s", strings.Join(shortest, "\n"), diff)
				}
				mu.Lock()
				for _, a := range want[:n] {
					statuses[a.Status]++
				}
				agreed += n
				ends[known]++
			}
			mu.Unlock()
		})
	}
	workers.Wait()
	t.Logf("%d calls agree, in the sequences from %d to %d\nanswers: %v\nsequences, by the known difference that ended them: %v", agreed, *firstSeed, seed-1, statuses, ends)
}

// shrink drops each call that the failure can do without.
func shrink(calls []string, fails func([]string) bool) []string {
	for i := len(calls) - 2; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(calls), i, i+1); fails(fewer) {
			calls = fewer
		}
	}
	return calls
}

func TestGeneratedCallsAgreeOnEveryFace(t *testing.T) {
	t.Parallel()
	faces := []string{"Clientset", "RESTConfig", "Client with a Go type"}
	for seed := *firstSeed; seed < *firstSeed+100; seed++ {
		calls, other := anySequence.Example(seed), faces[seed%len(faces)]
		if n, _, diff := agree(must(simulators["Client"](calls)), must(simulators[other](calls))); diff != "" {
			t.Fatalf("%s\n(-Client +%s)\n%s", strings.Join(calls[:n+1], "\n"), other, diff)
		}
	}
}
