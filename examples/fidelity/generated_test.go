package fidelity

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var callCount = flag.Int("calls", 20_000, "how many generated calls to compare with the real API server; a twentieth with -short")

// sequences draws calls about two objects of one of the kinds. Pods come with budgets.
func sequences(kinds ...string) *rapid.Generator[[]string] {
	return rapid.Custom(func(t *rapid.T) []string {
		involved := []string{pick(t, kinds...)}
		if involved[0] == "Pod" {
			involved = append(involved, "Pod", "Pod", "PodDisruptionBudget")
		}
		calls := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return drawCall(t, pick(t, involved...)) }), 15, 40).Draw(t, "calls")
		first := pick(t, "create", "create", "apply") + " " + involved[0] + " " + names(involved[0])[0] + " whole " + pick(t, "{}", drawEdit(t, involved[0]))
		return slices.Insert(calls, 0, first)
	})
}

// pick gives each choice the same chance, where rapid.SampledFrom prefers the first few.
func pick(t *rapid.T, choices ...string) string {
	n := 0
	for range 10 {
		if n *= 2; rapid.Bool().Draw(t, "bit") {
			n++
		}
	}
	return choices[n%len(choices)]
}

func names(kind string) []string {
	if kind == "Namespace" {
		return []string{"$ns-a", "$ns-a", "$ns-b"}
	}
	return []string{"a", "a", "a", "b"}
}

func drawEdit(t *rapid.T, kind string) string {
	switch source := pick(t, "own", "own", "template", "metadata"); {
	case source == "metadata":
		return pick(t, metadataEdits...)
	case source == "template" && strings.Contains(kinds[kind].plain, "template"):
		return pick(t, templateEdits...)
	}
	return pick(t, edits[kind]...)
}

func drawCall(t *rapid.T, kind string) string {
	sometimes := func(options ...string) string { return pick(t, "", "", pick(t, options...)) }
	object := kind + " " + pick(t, names(kind)...) + " whole"
	written := object + " " + sometimes("", "", "dry")
	stale, manager := sometimes("from=first", "from=previous", "from=plain"), pick(t, "by=one", "by=two", "by=one force", "by=two force")
	write := pick(t, "update "+written+" "+stale, "update "+written, "merge "+written, "strategic "+written, "apply "+written+" "+manager+" "+sometimes("from=nothing"))
	deletion := sometimes("policy=Foreground", "policy=Orphan", "policy=Background") + " " + sometimes("grace=0", "grace=600", "grace=900") + " " +
		sometimes("uid=first", "uid=last", "version=previous", "version=last")
	selector := sometimes("labels=x=1", "labels=!x", "fields=metadata.name=a")

	create := "create " + written + " " + pick(t, "{}", drawEdit(t, kind))
	change := write + " " + drawEdit(t, kind)
	calls := []string{create, create, change, change, change, change, change, change, "get " + object, "delete " + written + " " + deletion, "json " + written + " " + pick(t, jsonPatches...)}
	if kind != "Namespace" { // other sequences have theirs on the same server
		calls = append(calls, pick(t, "list "+kind+" whole "+selector, "list "+kind+" whole limit=1 "+selector, "deleteall "+kind+" "+selector))
	}
	if status := statusEdits[kind]; status != nil {
		calls = append(calls, write+" sub=status {status: {"+strings.TrimSpace(pick(t, status...))+"}}", write+" sub=status "+pick(t, drawEdit(t, kind), "{status: {"+strings.TrimSpace(pick(t, status...))+"}}"))
	}
	switch kind {
	case "Pod":
		calls = append(calls, "evict "+written+" "+deletion, "create "+object+" {spec: {nodeName: node}}")
	case "StatefulSet", "Deployment", "ReplicaSet", "Widget":
		replicas := " sub=scale {spec: {replicas: " + pick(t, "0", "2", "4", "-1") + "}}"
		calls = append(calls, pick(t, "get "+object+" sub=scale", "update "+written+" "+stale+replicas, "merge "+written+replicas))
	}
	return strings.Join(strings.Fields(pick(t, calls...)), " ")
}

var anySequence = sequences(slices.Sorted(maps.Keys(kinds))...)

// A difference is one that is known. A sequence ends where it shows, since the two sides have parted.
type difference struct {
	name  string
	shows func(c call, want, got answer) bool
}

// only reports whether two answers differ in nothing but the paths that contain one of the names.
func only(want, got answer, names ...string) bool {
	return want.Status == got.Status && slices.Equal(want.Messages, got.Messages) && !slices.ContainsFunc(slices.Collect(maps.Keys(want.Values.since(got.Values))), func(path string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(path, name) })
	})
}

// agree returns how many answers agree, and the known difference that ended them, if one did.
// At any other it fails, with the calls that led there: they are a new row.
func agree(t *rapid.T, want, got []answer, known ...difference) (n int, end string) {
	for i := range got {
		if cmp.Equal(want[i], got[i]) {
			continue
		}
		for _, d := range known {
			if d.shows(parse(want[i].Call, rowNamespace), want[i], got[i]) {
				return i, d.name
			}
		}
		var calls strings.Builder
		for _, a := range want[:i+1] {
			calls.WriteString(a.Call + "\n")
		}
		t.Fatalf("the last of these calls is answered differently:\n%s%s", &calls, cmp.Diff(want[i], got[i]))
	}
	return len(got), ""
}

// quirks are what the real server does and the simulator does not.
var quirks = []difference{
	{"a status write creates a missing Service", func(c call, _, got answer) bool {
		return c.kind == "Service" && c.options["sub"] == "status" && got.Status == "404 NotFound"
	}},
	{"an ExternalName Service keeps a hidden internalTrafficPolicy", func(_ call, want, got answer) bool {
		return want.Values["spec.type"] == "ExternalName" && only(want, got, "internalTrafficPolicy", "resourceVersion")
	}},
	{"a status write that names a custom resource's metadata makes a version", func(c call, want, got answer) bool {
		return c.kind == "Widget" && c.options["sub"] == "status" && only(want, got, "resourceVersion")
	}},
}

func TestGeneratedCallsLive(t *testing.T) {
	t.Parallel()
	live, wanted := realServer(t), *callCount
	if testing.Short() {
		wanted /= 20
	}
	var (
		mu             sync.Mutex
		agreed         int
		statuses, ends = map[string]int{}, map[string]int{}
		workers        sync.WaitGroup // a call mostly waits for the server
	)
	enough := func() bool {
		mu.Lock()
		defer mu.Unlock()
		return agreed >= wanted || t.Failed()
	}
	for range 8 {
		workers.Go(func() {
			for !enough() {
				t.Run("", func(t *testing.T) {
					shrinking := false
					rapid.Check(t, func(t *rapid.T) {
						calls, was := anySequence.Draw(t, "calls"), shrinking
						if !shrinking && enough() {
							return
						}
						shrinking = true // unless agree returns
						want := must(live(calls))
						n, end := agree(t, want, must(simulators["Client"](calls)), quirks...)
						mu.Lock()
						defer mu.Unlock()
						shrinking, agreed = was, agreed+n
						for _, a := range want[:n] {
							statuses[a.Status]++
						}
						ends[end]++
					})
				})
			}
		})
	}
	workers.Wait()
	t.Logf("%d calls agree\nanswers: %v\nsequences, by the known difference that ended them: %v", agreed, statuses, ends)
}

func TestGeneratedCallsAgreeOnEveryFace(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		calls := anySequence.Draw(t, "calls")
		agree(t, must(simulators["Client"](calls)), must(simulators[pick(t, "Clientset", "RESTConfig")](calls)))
	})
}
