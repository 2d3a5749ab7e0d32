package props_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// web is a scenario whose resource is a StatefulSet, so that its operator need do nothing.
func web(actions ...props.Action) props.Scenario {
	labels := map[string]string{"app": "web"}
	return props.Scenario{
		World: sim.Config{Operator: func(ctrl.Manager) error { return nil }},
		Resource: &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: appsv1.StatefulSetSpec{
			Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: labels}, PodManagementPolicy: appsv1.ParallelPodManagement,
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}}},
		}},
		Actions: actions,
	}
}

var allReady = props.AtRest("all-ready", func(_ *sim.World, set *appsv1.StatefulSet) error {
	if set.Status.ReadyReplicas != *set.Spec.Replicas {
		return fmt.Errorf("%d of %d are ready", set.Status.ReadyReplicas, *set.Spec.Replicas)
	}
	return nil
})

var small = props.Always("small", func(w *sim.World, _ *unstructured.Unstructured) error {
	if n := len(w.Snapshot().Pods); n > 3 {
		return fmt.Errorf("there are %d pods", n)
	}
	return nil
})

func TestAnyResourceWithNoEngine(t *testing.T) {
	s := web(props.Set("spec.replicas", 0, 1, 3), props.Set("spec.template.spec.containers[0].image", "web:2"), props.Set("spec.serviceName", "immutable"),
		props.Set("/metadata/labels/a.b~1c", "x", nil), props.Recreate(), props.Delete(), props.Do("look", func(*sim.World) error { return nil }))
	s.Invariants, s.Without = []props.Invariant{allReady}, []string{"oom"}
	summary := hunt(t, s, 100)
	if !summary.Passed() || summary.Counts["step oom"] > 0 {
		t.Fatal(summary.Findings, summary.Counts)
	}
	for _, what := range []string{"step set", "step do", "step recreate", "step delete-resource", "step stop-node", "refused by the API", "check all-ready", "check convergence"} {
		if summary.Counts[what] == 0 {
			t.Errorf("no %q in %v", what, summary.Counts)
		}
	}
}

func TestOwnInvariantIsShrunkSavedAndReplayed(t *testing.T) {
	s := web(props.Set("spec.replicas", 1, 3, 4))
	s.Invariants = []props.Invariant{small}
	finding := hunt(t, s, 20).Findings[0]
	contains(t, fmt.Sprint(finding), "small broke", "on StatefulSet web:\n  1. set spec.replicas 4\n\n", "$ kubectl get pods\n  NAME    READY   STATUS    RESTARTS   AGE\n  web-0   1/1     Running   0")

	plan, err := props.ParsePlan([]byte(finding.Plan.String()))
	if diff := cmp.Diff(finding.Plan, plan, cmp.AllowUnexported(props.Step{})); err != nil || diff != "" {
		t.Fatalf("%v\n%s", err, diff)
	}
	if again, err := props.Run(s, plan); err != nil || again.Digest != finding.Digest {
		t.Fatal(again, err)
	}
}

func TestKnownFindingHidesNoOther(t *testing.T) {
	s := web(props.Set("spec.replicas", 5))
	s.Invariants, s.Known = []props.Invariant{small}, []string{"small: there are 4 pods"}
	contains(t, fmt.Sprint(hunt(t, s, 5).Findings), "there are 5 pods")
	s.Known = []string{"small: "}
	if summary := hunt(t, s, 5); !summary.Passed() || summary.Counts["known: small: "] == 0 {
		t.Fatal(summary.Findings, summary.Counts)
	}
}

func TestKnownFailureOrLeakHidesNoOther(t *testing.T) {
	forever := func() { select {} }
	for want, bugs := range map[string][2]reconcile.Func{
		"the operator keeps failing": {
			func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, errors.New("oldBug") },
			func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, errors.ErrUnsupported },
		},
		"goroutines were left behind": {
			func(context.Context, ctrl.Request) (ctrl.Result, error) {
				for range 5 {
					go oldBug()
				}
				return ctrl.Result{}, nil
			},
			func(context.Context, ctrl.Request) (ctrl.Result, error) {
				for range 5 {
					go forever()
				}
				return ctrl.Result{}, nil
			},
		},
	} {
		for n := 1; n <= 2; n++ {
			s := web()
			s.Known, s.World.Operator = []string{"oldBug"}, func(mgr ctrl.Manager) (err error) {
				for i, bug := range bugs[:n] {
					err = errors.Join(err, ctrl.NewControllerManagedBy(mgr).Named(fmt.Sprint("bug", i)).For(&appsv1.StatefulSet{}).Complete(bug))
				}
				return err
			}
			if report := runEmpty(t, s).String(); strings.Contains(report, want) != (n == 2) || strings.Contains(report, "oldBug") {
				t.Errorf("with %d bugs: %s", n, report)
			}
		}
	}
}

func oldBug() { select {} }

func runEmpty(t *testing.T, s props.Scenario) *props.Result {
	t.Helper()
	plan := s.Plans().Example(0)
	plan.Steps = nil
	result, err := props.Run(s, plan)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAnOperatorThatIgnoresItsResourceDoesNotPass(t *testing.T) {
	s := web()
	s.Resource = newCluster(1, 1)
	contains(t, runEmpty(t, s).Inconclusive, "the operator wrote nothing")
}

func TestAnOpenDatabaseIsNoLeak(t *testing.T) {
	s := web()
	s.World.Operator = func(mgr ctrl.Manager) error {
		connector, err := sim.Connector(mgr)("root@tcp(db:3306)/")
		_ = sql.OpenDB(connector)
		return err
	}
	if result := runEmpty(t, s); !result.Passed() {
		t.Fatal(result)
	}
}

func TestChecksThatNeedNoEngine(t *testing.T) {
	for want, action := range map[string]props.Action{
		"convergence broke at 0:":                     props.Set("spec.template.spec.containers[0].envFrom", []any{map[string]any{"secretRef": map[string]string{"name": "missing"}}}),
		"it still has the finalizers [example.com/x]": props.Set("metadata.finalizers", []string{"example.com/x"}),
	} {
		s := web(action, props.Delete())
		contains(t, fmt.Sprint(hunt(t, s, 60).Findings), want)
	}
}

func TestBadScenariosSayWhy(t *testing.T) {
	for want, spoil := range map[string]func(*props.Scenario){
		"either a Resource or a Cluster": func(s *props.Scenario) { s.Cluster = newCluster(1, 1) },
		"add its type to World.Scheme":   func(s *props.Scenario) { s.World.Scheme = runtime.NewScheme() },
		`there is no step "lose-disc"`:   func(s *props.Scenario) { s.Without = []string{"lose-disc"} },
		"would match every finding":      func(s *props.Scenario) { s.Known = []string{""} },
		"Actions[0]: a: give at least":   func(s *props.Scenario) { s.Actions = []props.Action{props.Set("a")} },
		`"spec..a" is not a path`:        func(s *props.Scenario) { s.Actions = []props.Action{props.Set("spec..a", 1)} },
		`unknown field "spec.replica"`:   func(s *props.Scenario) { s.Actions = []props.Action{props.Set("spec.replica", 0)} },
		"or not of that type":            func(s *props.Scenario) { s.Actions = []props.Action{props.Set("spec.replicas", "1")} },
		"the API dropped status.conditions;": func(s *props.Scenario) {
			s.Actions = []props.Action{props.Set("status.conditions", []any{map[string]any{}})}
		},
		"is the name of a built-in": func(s *props.Scenario) { s.Invariants = []props.Invariant{props.AtRest("durability", noSecrets)} },
		"3 is no index of a list of 1": func(s *props.Scenario) {
			s.Actions = []props.Action{props.Set("spec.template.spec.containers[3].image", "a")}
		},
		"Do takes one word": func(s *props.Scenario) { s.Actions = []props.Action{props.Do("two words", nil)} },
		": mine": func(s *props.Scenario) {
			s.Actions = []props.Action{props.Do("fail", func(*sim.World) error { return errors.New("mine") })}
		},
	} {
		s := web()
		spoil(&s)
		if _, err := props.Hunt(t.Context(), s, props.Campaign{Seed: 1, Runs: 10}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
