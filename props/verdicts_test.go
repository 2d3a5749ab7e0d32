package props_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

func dereference(pass) error {
	var pod *corev1.Pod
	return errors.New(pod.Name)
}

func dereferenceElsewhere(pass) error {
	var node *corev1.Node
	return errors.New(node.Name)
}

func leak(p pass) error {
	return client.IgnoreAlreadyExists(p.Create(p.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.thing.GetNamespace(), Name: "it-address"}}))
}

func TestAPanicHidesNoLeakAndShrinksIntoNone(t *testing.T) {
	s := things(statefulSet(), leak, inMode("fast", dereference))
	result := runThing(t, s, "set spec.replicas 1", `set spec.mode "fast"`, "delete-resource")
	breaks(t, result, "convergence/panic", "convergence/leak")
	contains(t, fmt.Sprint(result.Violations[1].Objects), "ConfigMap/it-address")
	if shrunk := must(props.Shrink(s, result)); fmt.Sprint(shrunk.Plan.Steps) != `[set spec.mode "fast"]` {
		t.Error(shrunk)
	}
}

func TestTwoPanicsWithOneMessageAreTwoFindings(t *testing.T) {
	s := things(statefulSet(), inMode("fast", dereference), inMode("safe", dereferenceElsewhere))
	s.Actions, s.Without = []props.Action{props.Set("spec.mode", "fast", "safe")}, []string{"faults"}
	summary := campaign(t, s, props.Campaign{Runs: 12})
	if len(summary.Findings) != 2 || len(summary.Findings[0].Plan.Steps) != 1 || len(summary.Findings[1].Plan.Steps) != 1 {
		t.Fatal(summary.Findings)
	}
}

// brokenConsole adds a pod of its own, which can never start.
func brokenConsole(p pass) error {
	pod := new(corev1.Pod)
	return p.put(pod, func() {
		if pod.Spec.Containers == nil {
			missing := corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "missing"}}}
			pod.Spec.Containers = []corev1.Container{{Name: "console", Image: "console:1", EnvFrom: []corev1.EnvFromSource{missing}}}
		}
	})
}

func TestABlockedPodExcusesOnlyItself(t *testing.T) {
	blocked := []string{"bad-image pod[1] held", "kill pod[1]"}
	sound := runThing(t, things(statefulSet()), blocked...)
	breaks(t, sound)
	if sound.Counts["excuse convergence by bad-image"] == 0 {
		t.Error(sound.Counts)
	}
	result := runThing(t, things(statefulSet(), inMode("fast", brokenConsole)), append(blocked, `set spec.mode "fast"`)...)
	before, _, _ := strings.Cut(result.Timeline(), "plan      heal")
	contains(t, before, "convergence is broken")
	contains(t, result.Violations[0].Message, "it is not ready")
}

func TestAStatefulSetsOwnOrderIsNotTheOperatorsFault(t *testing.T) {
	s := web()
	s.Resource.(*appsv1.StatefulSet).Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
	plan := s.Plans().Example(0)
	plan.Steps = steps(t, "bad-image pod[0] held", "crash pod[0]", "idle 1m", "fail-pod pod[1]")
	breaks(t, must(props.Run(s, plan)))
}

func TestAPassingErrorIsNoFailure(t *testing.T) {
	s := web()
	s.World.Operator = func(mgr ctrl.Manager) error {
		passes := 0
		return ctrl.NewControllerManagedBy(mgr).For(&appsv1.StatefulSet{}).WithEventFilter(predicate.GenerationChangedPredicate{}).
			WithOptions(controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Second, time.Hour)}).
			Complete(reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) {
				passes++
				if passes < 3 {
					return ctrl.Result{}, errors.New("not just now")
				}
				return ctrl.Result{}, nil
			}))
	}
	breaks(t, runEmpty(t, s))
}

func TestALostDiskExcusesNothingForEver(t *testing.T) {
	breaks(t, runThing(t, things(statefulSet()), "lose-disk pod[0]"))

	s := things(statefulSet(), inMode("fast", func(pass) error { return errors.New("no such mode") }))
	s.Invariants = []props.Invariant{props.AtRest("mine", func(*sim.World, *unstructured.Unstructured) error { return errors.New("it ran") })}
	breaks(t, runThing(t, s, "lose-disk pod[0]", `set spec.mode "fast"`), "convergence/error", "own/mine")
}

func TestAnAffinityThatNobodyAskedForIsNoExcuse(t *testing.T) {
	s := things(statefulSet(func(p pass, pod *corev1.PodSpec) {
		if p.spec("mode") == "fast" {
			term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "disk", Operator: corev1.NodeSelectorOpExists}}}
			pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}}
		}
	}))
	breaks(t, runThing(t, s, `set spec.mode "fast"`), "convergence/schedule")
}

func deployment(strategy appsv1.DeploymentStrategyType) work {
	return func(p pass) error {
		d := new(appsv1.Deployment)
		return p.put(d, func() {
			d.Spec.Selector, d.Spec.Strategy.Type = &metav1.LabelSelector{MatchLabels: thingLabels}, strategy
			d.Spec.Replicas = new(int32(p.spec("replicas").(int64)))
			p.shape(&d.Spec.Template)
		})
	}
}

func TestADeploymentsRolloutIsTheOperatorsOwnAct(t *testing.T) {
	rolled := runThing(t, things(deployment(appsv1.RollingUpdateDeploymentStrategyType)), `set spec.image "it:2"`)
	breaks(t, rolled)
	if rolled.Counts["run without faults"] != 1 {
		t.Error(rolled.Counts)
	}
	breaks(t, runThing(t, things(deployment(appsv1.RecreateDeploymentStrategyType)), `set spec.image "it:2"`), "availability/disruption")
}

func mysqlService(p pass) error {
	service := new(corev1.Service)
	return p.put(service, func() {
		if service.Spec.Ports == nil {
			service.Spec.Selector, service.Spec.Ports = thingLabels, []corev1.ServicePort{{Port: 3306}}
		}
	})
}

// mysqlThing is one server, with none of KubeBlocks' labels.
func mysqlThing(more ...work) props.Scenario {
	s := things(append(more, statefulSet(func(_ pass, pod *corev1.PodSpec) {
		pod.Containers[0].ReadinessProbe = nil
		pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/var/lib/mysql"}}
	}))...)
	s.World.Engines = []engines.Model{mysqlmodel.New}
	s.Resource.(*unstructured.Unstructured).Object["spec"] = map[string]any{"replicas": int64(1), "image": "mysql:8.4"}
	return s
}

func TestAStrangersMySQLTakesWritesAndMustKeepThem(t *testing.T) {
	wipe := func(p pass) error {
		meta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }
		if p.thing.GetAnnotations() != nil {
			return nil
		}
		p.thing.SetAnnotations(map[string]string{"wiped": "yes"})
		return errors.Join(p.Delete(p.ctx, &corev1.PersistentVolumeClaim{ObjectMeta: meta("data-it-0")}), p.Delete(p.ctx, &corev1.Pod{ObjectMeta: meta("it-0")}), p.Update(p.ctx, p.thing))
	}
	s := mysqlThing(mysqlService, inMode("fast", wipe))
	kept := runThing(t, s, "kill pod[0]")
	breaks(t, kept)
	if kept.Counts["client write"] == 0 || kept.Rules["durability/writer"] == 0 {
		t.Error(kept.Coverage)
	}
	contains(t, runThing(t, s, `set spec.mode "fast"`).String(), "Rule: durability/disk")
	contains(t, runThing(t, s, "recreate", "idle 1m", `set spec.mode "fast"`).String(), "Rule: durability/disk")
}

func TestAFreshCreationShowsDifferencesByPathAndPrintsItsMasks(t *testing.T) {
	s := things(statefulSet(), func(p pass) error {
		config := new(corev1.ConfigMap)
		return p.put(config, func() {
			if config.Data == nil {
				config.Data = map[string]string{"token": rand.String(20), "image": p.spec("image").(string)}
			}
		})
	})
	breaks(t, runThing(t, s, "set spec.replicas 4"))
	result := runThing(t, s, `set spec.image "it:2"`)
	breaks(t, result, "convergence/fresh")
	contains(t, result.String(), `ConfigMap it has data.image: "it:1", where a new one with this spec has "it:2"`, "runs with no fault differ there too:\n  data.token of ConfigMap it")

	inspected := must(props.Inspect(s, result.Plan, func(_ *sim.World, r *props.Result) error { breaks(t, r, "convergence/fresh"); return nil }))
	breaks(t, inspected, "convergence/fresh")

	s.Known = []string{"convergence/fresh"}
	breaks(t, runThing(t, s, `set spec.image "it:2"`))
}

func TestAKnownFindingInTheStatusHidesNoDifference(t *testing.T) {
	s := things(statefulSet(), inMode("fast", mysqlService), func(p pass) error {
		p.thing.Object["status"] = map[string]any{"readyReplicas": int64(7)}
		return p.Status().Update(p.ctx, p.thing)
	})
	s.Known = []string{"truthful-status/count"}
	breaks(t, runThing(t, s, `set spec.mode "fast"`, "set spec.mode null"), "convergence/leak")
}

func TestPodsWithGeneratedNamesAreComparedByTheirPrefix(t *testing.T) {
	s := things(func(p pass) error {
		var pods corev1.PodList
		err := p.live.List(p.ctx, &pods)
		for n := len(slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })); n < 60 && err == nil; n++ {
			meta := metav1.ObjectMeta{Namespace: "default", GenerateName: "it-"}
			err = p.Create(p.ctx, &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "it", Image: "it:1"}}}})
		}
		return err
	})
	result := runThing(t, s, "kill pod[0]", "set spec.replicas 2")
	breaks(t, result)
	if result.Rules["convergence/fresh"] == 0 || len(result.Masks) > 0 {
		t.Error(result)
	}
}

func TestClaimsThatKubernetesKeepsAreOnlyListed(t *testing.T) {
	result := runThing(t, things(statefulSet()), "set spec.replicas 2")
	breaks(t, result)
	contains(t, result.String(), "claim data-it-2 is left after an edit: a StatefulSet keeps its claims by default")
}

func TestATimestampThatStartsTheNextPassIsALoop(t *testing.T) {
	breaks(t, runThing(t, things(statefulSet(), func(p pass) error {
		p.thing.Object["status"] = map[string]any{"checked": metav1.Now().ToUnstructured()}
		return p.Status().Update(p.ctx, p.thing)
	})), "convergence/loop")
}

func TestWithNoActionsTheEditsComeFromTheSchema(t *testing.T) {
	var drawn strings.Builder
	plans := things(statefulSet()).Plans()
	for seed := range 60 {
		drawn.WriteString(plans.Example(seed).String())
	}
	contains(t, drawn.String(), `try spec.mode "safe"`, "try spec.mode null", "try spec.replicas 5", `try spec.image "it:2"`, sim.MissingImage, "- create\n", "- recreate")
	for _, useless := range []string{"try spec.image null", "try spec.replicas 6"} {
		if strings.Contains(drawn.String(), useless) {
			t.Errorf("drew %q, which the schema forbids", useless)
		}
	}
}

func TestDrawnEditsChangeSomething(t *testing.T) {
	s := things(statefulSet())
	s.Actions, s.Without = []props.Action{props.Set("spec.replicas", 1, 3), props.Set("spec.image", "it:1", "it:2")}, []string{"faults", "try"}
	if summary := campaign(t, s, props.Campaign{Runs: 20}); !summary.Passed() || summary.Counts["step set"] < 50 || summary.Counts["skipped set"] > 0 {
		t.Error(summary.Findings, summary.Counts)
	}
}

func TestEachRuleHasItsRow(t *testing.T) {
	ids := func(path, pattern string) map[string]bool {
		found := map[string]bool{}
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(must(os.ReadFile(path)), -1) {
			found[string(match[1])] = true
		}
		return found
	}
	rules, rows := ids("internal/check/rules.go", `= "([a-z-]+/[a-z-]+)"`), ids("../docs/rules.md", "(?m)^\\| `([a-z-]+/[a-z-]+)` \\|")
	if len(rules) == 0 || fmt.Sprint(rules) != fmt.Sprint(rows) {
		t.Errorf("the rules are\n%v\nand the rows\n%v", rules, rows)
	}
}
