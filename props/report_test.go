package props_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/props"
	"github.com/driftsim/driftsim/sim"
)

// nextLine returns how a report names the line after its call.
func nextLine() string {
	_, _, line, _ := runtime.Caller(1)
	return fmt.Sprintf("      at props/report_test.go:%d ", line+1)
}

func noSecrets(w *sim.World, _ *corev1.ConfigMap) error {
	var secrets corev1.SecretList
	if err := w.Client().List(w.Context(), &secrets); err != nil || len(secrets.Items) == 0 {
		return err
	}
	return errors.New("there is a <Secret>")
}

// leaking runs an operator that makes a Secret for a ConfigMap.
func leaking(t *testing.T, invariant props.Invariant, create func(context.Context, ctrl.Manager, *corev1.Secret) error) *props.Result {
	s := props.Scenario{
		Resource: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web"}}, Invariants: []props.Invariant{invariant},
		World: sim.Config{Operator: func(mgr ctrl.Manager) error {
			return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
				return ctrl.Result{}, client.IgnoreAlreadyExists(create(ctx, mgr, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: "leak"}}))
			}))
		}},
	}
	return runEmpty(t, s)
}

func TestReportNamesTheOperatorsOwnLine(t *testing.T) {
	var line string
	for name, create := range map[string]func(context.Context, ctrl.Manager, *corev1.Secret) error{
		"through controller-runtime": func(ctx context.Context, mgr ctrl.Manager, secret *corev1.Secret) error {
			line = nextLine()
			_, err := ctrl.CreateOrUpdate(ctx, mgr.GetClient(), secret, func() error { return nil })
			return err
		},
		"through client-go": func(ctx context.Context, mgr ctrl.Manager, secret *corev1.Secret) error {
			secrets := kubernetes.NewForConfigOrDie(mgr.GetConfig()).CoreV1().Secrets(secret.Namespace)
			line = nextLine()
			_, err := secrets.Create(ctx, secret, metav1.CreateOptions{})
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			report := leaking(t, props.Always("tidy", noSecrets), create).String()
			contains(t, report, "It first failed right after this call:\n    0:00:00  create Secret/leak\n"+line)
			if frames := strings.Count(report, "      at "); frames != 2 || strings.Count(report, "at props/report_test.go") != frames {
				t.Errorf("want the operator's two frames alone:\n%s", report)
			}
			// Found at rest, the same call is only the last.
			report = leaking(t, props.AtRest("tidy", noSecrets), create).String()
			contains(t, report, "No call broke it at that moment. What the operator did last:\n    0:00:00  create Secret/leak\n"+line)
		})
	}
}

func TestAStatusWriteDoesNotHideTheWriteBeforeIt(t *testing.T) {
	report := leaking(t, props.AtRest("tidy", noSecrets), func(ctx context.Context, mgr ctrl.Manager, secret *corev1.Secret) error {
		if err := mgr.GetClient().Create(ctx, secret); err != nil {
			return err
		}
		return mgr.GetClient().Update(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: secret.Namespace, Name: "web"}, Data: map[string]string{"done": "yes"}})
	}).String()
	contains(t, report, "create Secret/leak\n", "update ConfigMap/web\n")
}

func TestStatementsHaveTheOperatorsFrames(t *testing.T) {
	s, frames := scenario(nil), map[string]bool{}
	s.World.Callers = true
	s.Invariants = []props.Invariant{props.Always("observe", func(w *sim.World, _ client.Object) error {
		if !frames["observing"] {
			frames["observing"] = true
			w.Observe(func(e sim.Entry) {
				if e.Verb == sim.VerbSQL {
					frames[e.Callers[0].Function] = true
				}
			})
		}
		return nil
	})}
	run(t, s)
	if len(frames) != 2 || !frames["github.com/driftsim/driftsim/engines/internal/sqlclient.(*Conn).Exec"] {
		t.Errorf("the innermost frames are %v; want the driver's call of database/sql", frames)
	}
}

func TestAnOmissionBlamesNoCallAndWhatWentWellIsFolded(t *testing.T) {
	result := run(t, scenario(forgets), "restart be", "scale-in fe 1")
	headline, report, _ := strings.Cut(result.String(), "\n")
	if want := "db-fe-2 is gone from Kubernetes but still registered in StarRocks, yet the cluster says Running."; headline != want {
		t.Errorf("got %q, want %q", headline, want)
	}
	contains(t, report, "The status write that was not true:", "update Cluster/db: status Running\n      at reconcile/",
		"No call broke it at that moment. What the operator last did to db-fe-2:", "delete Pod/db-fe-2\n", "\n! | db-fe-2.")
	timeline := result.Timeline()
	contains(t, timeline, "step 1: restart be  (went well;", "step 2: scale-in fe 1\n", "delete Pod/db-fe-2")
	if strings.Contains(report, "did the harm") || strings.Contains(timeline, "delete Pod/db-be-0") {
		t.Errorf("%s\n%s", timeline, report)
	}
}

func TestAnEngineNeedsNoConsole(t *testing.T) {
	s := scenario(forgets)
	starRocks := s.World.Engines[0]
	s.World.Engines[0] = func(w engines.World) engines.Simulation { return struct{ engines.Simulation }{starRocks(w)} }
	contains(t, run(t, s, "scale-in fe 1").String(), "StarRocks says:\n  MEMBER", "\n! db-fe-2   follower, alive: false")
}

func TestExplainingChangesNoDigest(t *testing.T) {
	s := scenario(nil)
	for seed := range 3 {
		plan := s.Plans().Example(seed)
		if lean, full := props.DigestOfASearch(s, plan), must(props.Run(s, plan)).Digest; lean != full {
			t.Errorf("the full run went another way:\n%v", plan)
		}
	}
}

func TestPageOfAnyResult(t *testing.T) {
	found := leaking(t, props.Always("tidy", noSecrets), func(ctx context.Context, mgr ctrl.Manager, secret *corev1.Secret) error {
		return mgr.GetClient().Create(ctx, secret)
	})
	for want, result := range map[string]*props.Result{
		"there is a &lt;Secret&gt;": found,
		"Inconclusive: stuck":       {Plan: found.Plan, Inconclusive: "stuck"},
	} {
		path := filepath.Join(t.TempDir(), "page.html")
		if err := result.WriteHTML(path, "replay <it>"); err != nil {
			t.Fatal(err)
		}
		page, _ := os.ReadFile(path)
		if contains(t, string(page), want, "replay &lt;it&gt;"); strings.Contains(string(page), "<Secret>") || strings.Contains(string(page), "ZgotmplZ") {
			t.Errorf("text became markup, or was refused:\n%s", page)
		}
	}
}
