package fidelity

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

// stockFake is controller-runtime's fake client, with nothing of the simulator in it.
func stockFake(calls []string) ([]answer, error) {
	types := runtime.NewScheme() // the fake adds to it
	for _, add := range []func(*runtime.Scheme) error{corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, policyv1.AddToScheme, autoscalingv1.AddToScheme} {
		check(add(types))
	}
	c := fake.NewClientBuilder().WithScheme(types).WithStatusSubresource(widget()).WithReturnManagedFields().Build()
	return play(context.Background(), viaClient(c), rowNamespace, calls)
}

// wordless drops the messages, where the fake does not try to agree.
func wordless(transcript string) (text string) {
	for line := range strings.Lines(transcript) {
		if !strings.HasPrefix(line, "\t!") {
			text += line
		}
	}
	return text
}

// countStockFake records its count and does not assert it, since that depends on the version of controller-runtime.
func countStockFake(t *testing.T) {
	var agreed []string
	for _, r := range rows() {
		if wordless(transcript(must(stockFake(r.calls)))) == wordless(r.text) {
			agreed = append(agreed, r.name)
		}
	}
	text := fmt.Sprintf("The stock fake agrees on %d of %d rows, in values, codes and reasons:\n%s\n", len(agreed), len(rows()), strings.Join(agreed, "\n"))
	if t.Log(text); *record {
		recorded(t, "testdata/stock-fake.txt", text)
	}
	if len(agreed) == 0 || len(agreed) == len(rows()) {
		t.Error("the rows do not tell the fake from a real server")
	}
}

// stockDifferences are where the stock fake parts from the simulator, and from a real server.
var stockDifferences = []difference{
	{"it validates next to nothing", func(m mismatch) bool { return m.want.Status == "422 Invalid" }},
	{"a write of nothing makes a version", func(m mismatch) bool { return m.only("resourceVersion") }},
	{"a dry run does not look at the stored object", func(m mismatch) bool { return m.has("dry") }},
	{"deletion has no propagation policy and no UID", func(m mismatch) bool { return m.has("policy") || m.has("uid") }},
	{"a patch of the name goes to another object", func(m mismatch) bool { return mentions(m.want.Call, "/metadata/name") }},
	{"an apply to an object that is being deleted fails", func(m mismatch) bool {
		return m.verb == "apply" && m.want.Values["metadata.deletionTimestamp"] != "" && m.got.Status == "error"
	}},
	{"lists have no pages and no field selectors", func(m mismatch) bool { return m.has("limit") || m.has("fields") }},
}

func TestStockFakeDiffersOnlyAsIsKnown(t *testing.T) {
	t.Parallel()
	// It sets no UID, creation time, generation or grace period, and has its own words.
	trimmed := func(answers []answer) []answer {
		for i := range answers {
			answers[i].Messages = nil
			maps.DeleteFunc(answers[i].Values, func(path, _ string) bool {
				return mentions(path, "metadata.uid", "creationTimestamp", "generation", "deletionGracePeriodSeconds")
			})
		}
		return answers
	}
	agreed, ends := 0, map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+100; seed++ {
		calls := sequences("ConfigMap").Example(seed) // a kind without defaults, since it has none
		n, end, diff := agree(trimmed(must(simulators["Client"](calls))), trimmed(must(stockFake(calls))), stockDifferences...)
		if diff != "" {
			t.Fatalf("%s\n(-simulator +fake)\n%s", strings.Join(calls[:n+1], "\n"), diff)
		}
		agreed += n
		ends[end]++
	}
	if t.Logf("%d calls agree; sequences, by the known difference that ended them: %v", agreed, ends); agreed == 0 {
		t.Fail()
	}
}
