package props_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// writtenOnce keeps a field of the first spec under a key of a ConfigMap.
func writtenOnce(key, field string) work {
	return func(p pass) error {
		config := new(corev1.ConfigMap)
		return p.put(config, func() {
			if config.Data == nil {
				config.Data = map[string]string{key: fmt.Sprint(p.spec(field))}
			}
		})
	}
}

func TestAStaleFieldShowsWhateverItLooksLike(t *testing.T) {
	for name, tc := range map[string]struct {
		key, field string
		steps      []string
		broken     []string
	}{
		"a name with last in it":     {"elasticsearch.yml", "image", []string{`set spec.image "it:2"`}, []string{"convergence/fresh"}},
		"a name that means the past": {"last-image", "image", []string{`set spec.image "it:2"`}, nil},
		"a size like a generation":   {"size", "replicas", []string{"set spec.replicas 2", "create", "set spec.replicas 1"}, []string{"convergence/fresh"}},
	} {
		t.Run(name, func(t *testing.T) {
			breaks(t, runThing(t, things(statefulSet(), writtenOnce(tc.key, tc.field)), tc.steps...), tc.broken...)
		})
	}
}

func TestADefaultFromTheFirstImageIsNoDifference(t *testing.T) {
	result := runThing(t, things(statefulSet()), `set spec.image "it:latest"`, "create", `set spec.image "it:2"`)
	if breaks(t, result); result.Rules["convergence/fresh"] == 0 {
		t.Error("nothing was compared")
	}
}

// saysReady gives the generation in its condition alone.
func saysReady(status metav1.ConditionStatus) work {
	return func(p pass) error {
		p.thing.Object["status"] = map[string]any{"conditions": []any{
			map[string]any{"type": "Ready", "status": string(status), "observedGeneration": p.thing.GetGeneration()},
		}}
		return p.Status().Update(p.ctx, p.thing)
	}
}

func TestAConditionCanClaimAGenerationEarly(t *testing.T) {
	breaks(t, runThing(t, things(saysReady(metav1.ConditionTrue), statefulSet())), "truthful-status/early")
}

func TestToWaitForAnIngressIsNoUntruth(t *testing.T) {
	ingress := func(p pass) error {
		in := new(networkingv1.Ingress)
		return p.put(in, func() { in.Spec.Rules = []networkingv1.IngressRule{{Host: "it.example.com"}} })
	}
	breaks(t, runThing(t, things(statefulSet(), saysReady(metav1.ConditionFalse))), "truthful-status/not-ready")
	if result := runThing(t, things(statefulSet(), ingress, saysReady(metav1.ConditionFalse))); len(result.Violations) > 0 {
		t.Error(result)
	}
}

func TestAWarningEndsWithItsEdit(t *testing.T) {
	warn := func(p pass) error {
		event := new(corev1.Event)
		return p.put(event, func() {
			event.Type, event.Reason = corev1.EventTypeWarning, "Unsupported"
			event.InvolvedObject = corev1.ObjectReference{Namespace: "default", Name: "it", UID: p.thing.GetUID()}
		})
	}
	s := things(statefulSet(), inMode("fast", warn))
	for compared, steps := range [][]string{{`set spec.mode "fast"`}, {`set spec.mode "fast"`, "set spec.mode null"}} {
		if result := runThing(t, s, steps...); result.Rules["convergence/fresh"] != compared {
			t.Errorf("after %q:\n%v", steps, result)
		}
	}
}

func TestAServiceMustLeadToTheWriter(t *testing.T) {
	misdirect := func(p pass) error {
		service := new(corev1.Service)
		return p.put(service, func() { service.Spec.Selector = map[string]string{"app": "it", "role": "none"} })
	}
	s := mysqlThing(mysqlService, inMode("fast", misdirect))
	breaks(t, runThing(t, s, `set spec.mode "fast"`, "write"), "availability/service")
}
