package fidelity

import (
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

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
