package sim_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/driftsim/driftsim/sim"
)

var builtSpecimen = sync.OnceValues(func() (*sim.Program, error) {
	return sim.Build(context.Background(), "internal/lockstep/specimen", nil)
})

func specimen(t *testing.T, args ...string) sim.Config {
	t.Helper()
	if testing.Short() {
		t.Skip("the first build takes minutes")
	}
	built, err := builtSpecimen()
	if err != nil {
		t.Fatal(err)
	}
	return sim.Config{Program: &sim.Program{Path: built.Path, Args: args}}
}

// An inquiry asks the specimen things.
type inquiry struct {
	*sim.World
	t *testing.T
}

func inquire(t *testing.T, config sim.Config, f func(inquiry)) error {
	return sim.Run(config, func(w *sim.World) error {
		f(inquiry{w, t})
		return nil
	})
}

func mustInquire(t *testing.T, config sim.Config, f func(inquiry)) {
	t.Helper()
	if err := inquire(t, config, f); err != nil {
		t.Fatal(err)
	}
}

var question = metav1.ObjectMeta{Namespace: "default", Name: "question"}

func (q inquiry) pose(do, with string) {
	q.t.Helper()
	m := &corev1.ConfigMap{ObjectMeta: question}
	if _, err := controllerutil.CreateOrUpdate(q.Context(), q.Client(), m, func() error {
		m.Data = map[string]string{"do": do, "with": with}
		return nil
	}); err != nil {
		q.t.Fatal(err)
	}
}

func (q inquiry) answer() string {
	var secret corev1.Secret
	_ = q.Client().Get(q.Context(), client.ObjectKey{Namespace: question.Namespace, Name: question.Name}, &secret) // there may be none yet
	return string(secret.Data["answer"])
}

func (q inquiry) ask(do, with string) string {
	q.t.Helper()
	q.pose(do, with)
	return q.awaitAnswer()
}

func (q inquiry) awaitAnswer() string {
	q.t.Helper()
	if err := q.Settle(); err != nil {
		q.t.Fatal(err)
	}
	return q.answer()
}

func (q inquiry) inject(f sim.Fault) {
	q.t.Helper()
	if err := q.Inject(f, 0); err != nil {
		q.t.Fatal(err)
	}
}

func TestProgramRepeatsForEachSeed(t *testing.T) {
	t.Parallel()
	play := func(seed uint64, callers bool) (lines []string) {
		config := specimen(t, "-leader-elect")
		config.Seed, config.Callers = seed, callers
		mustInquire(t, config, func(q inquiry) {
			q.inject(sim.CrashOperator(1))
			lines = append(strings.Split(q.ask("draw", ""), "\n"), strconv.FormatUint(q.Digest(), 16))
		})
		return lines
	}
	first, again, other := play(1, false), play(1, true), play(2, false)
	if len(first) != 6 || !slices.Equal(first, again) {
		t.Fatalf("one seed gave\n%q\nand then\n%q", first, again)
	}
	for i := range first {
		if first[i] == other[i] {
			t.Errorf("two seeds both gave %s", first[i])
		}
	}
}

func TestProgramMakesRSAKeys(t *testing.T) {
	t.Parallel()
	mustInquire(t, specimen(t), func(q inquiry) {
		for _, bits := range []string{"1024", "2048", "3072", "4096"} {
			if got := q.ask("keys", bits); got != "40" {
				t.Errorf("of 40 with %s bits: %s", bits, got)
			}
		}
	})
}

func TestProgramHasTheWorldsTime(t *testing.T) {
	t.Parallel()
	mustInquire(t, specimen(t), func(q inquiry) {
		q.Advance(time.Hour)
		want := time.Now().Add(30 * time.Minute).UTC().Format(time.RFC3339)
		if got := q.ask("sleep", "30m"); got != want {
			t.Errorf("it woke at %s, want %s", got, want)
		}
		// The loop cannot know when a sleep of the callback's ends, so the program must not run ahead.
		q.pose("sleep", "1h")
		time.Sleep(time.Minute)
		if err := q.Client().Delete(q.Context(), &corev1.Secret{ObjectMeta: question}); err != nil {
			t.Fatal(err)
		}
		if q.Advance(59*time.Minute + time.Second); q.answer() == "" {
			t.Error("it has not answered an hour on")
		}
	})
}

func TestProgramStartsAfreshAfterACrash(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		args        []string
		least, most time.Duration
	}{{nil, time.Second, 11 * time.Second}, {[]string{"-leader-elect"}, 15 * time.Second, 32 * time.Second}} {
		mustInquire(t, specimen(t, test.args...), func(q inquiry) {
			q.ask("ticket", "first")
			q.inject(sim.CrashOperator(1))
			q.pose("ticket", "second")
			if !q.Await(time.Minute, func() bool { return q.answer() == "2" }) {
				t.Fatalf("%v: the second ticket is %q", test.args, q.answer())
			}
			crashed := q.Elapsed()
			q.Await(time.Minute, func() bool { return q.answer() == "1" })
			if down := q.Elapsed() - crashed; down < test.least || down > test.most {
				t.Errorf("%v: it has ticket %s after %v", test.args, q.answer(), down)
			}
		})
	}
}

func TestProgramThatWaitsForALongLeaseIsNotAtRest(t *testing.T) {
	t.Parallel()
	mustInquire(t, specimen(t, "-leader-elect", "-lease=5m"), func(q inquiry) {
		q.ask("ticket", "first")
		q.inject(sim.CrashOperator(1))
		equal(t, "the ticket that the next process draws", q.ask("ticket", "second"), "1")
	})
}

func TestProgramIsSealed(t *testing.T) {
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it has reached a real server") }))
	defer outside.Close()
	kubeconfig := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(kubeconfig, []byte("the user's"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	config := specimen(t)
	config.OperatorNamespace, config.Program.Env = "system", []string{"OWN=its own"}
	config.Objects = []client.Object{&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec:       corev1.ServiceSpec{ClusterIP: "127.96.9.9", Selector: map[string]string{"app": "web"}, Ports: []corev1.ServicePort{{Port: 80}}},
	}, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: map[string]string{"app": "web"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}},
	}}
	mustInquire(t, config, func(q inquiry) {
		for _, test := range [][3]string{
			{"getenv", "OWN", "its own"},
			{"getenv", "KUBECONFIG", ""},
			{"read", kubeconfig, "no such file or directory"},
			{"read", "/var/run/secrets/kubernetes.io/serviceaccount/namespace", "system"},
			{"write", kubeconfig, "no such file or directory"},
			{"write", "/tmp/scratch", "written"},
			{"run", "/bin/true", "operation not permitted"},
			{"socket", "", "permission denied"},
			{"get", outside.URL, "no such host"},
			{"dial", outside.Listener.Addr().String(), "no such host"},
			{"lookup", "updates.example.invalid", "no such host"},
			{"lookup", "web.default.svc", "[127.96.9.9]"},
			{"cname", "web.default.svc", "DNS records other than"},
			{"get", "http://web.default/health", "200 OK"},
			{"dial", "web.default:81", "connection refused"},
			{"dial", "web.default:80", "port 80"},
		} {
			if got := q.ask(test[0], test[1]); !strings.Contains(got, test[2]) || test[2] == "" && got != "" {
				t.Errorf("%s %s gave %q, want %q", test[0], test[1], got, test[2])
			}
		}
		for _, what := range []string{"running the program /bin/true", "updates.example.invalid", "port 80", "DNS records", "HTTP to a container"} {
			if !slices.ContainsFunc(q.Gaps(), func(g sim.Gap) bool { return strings.Contains(g.What, what) }) {
				t.Errorf("no gap says %q: %v", what, q.Gaps())
			}
		}
	})
}

func TestProgramEndsWithANamedCause(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		do    string
		args  []string
		cause error
		says  []string
	}{
		{"panic", nil, sim.ErrPanic, []string{"operator/configmap/question: panic: oh dear", "specimen/deeds.go"}},
		{"panic", []string{"-recover=false"}, sim.ErrPanic, []string{"operator/configmap/question: panic: oh dear"}},
		{"crash", nil, sim.ErrPanic, []string{"panic: oh dear", "specimen/deeds.go"}},
		{"exit", nil, sim.ErrExited, []string{"exit status 3", "oh dear"}},
		{"spin", nil, sim.ErrStuck, []string{"endless loop", "specimen/deeds.go"}},
		{"block", nil, sim.ErrStuck, []string{"system call", "specimen/deeds.go"}},
		{"echo", []string{"-mistyped"}, nil, []string{"did not start", "flag provided but not defined: -mistyped"}},
	} {
		t.Run(test.do+strings.Join(test.args, ""), func(t *testing.T) {
			t.Parallel()
			config := specimen(t, test.args...)
			if errors.Is(test.cause, sim.ErrStuck) {
				config.Program.Patience = 2 * time.Second
			}
			err := inquire(t, config, func(q inquiry) {
				q.pose(test.do, "oh dear")
				q.Advance(time.Minute)
			})
			if err == nil || test.cause != nil && !errors.Is(err, test.cause) {
				t.Fatalf("got %v, want %v", err, test.cause)
			}
			for _, words := range test.says {
				if !strings.Contains(err.Error(), words) {
					t.Errorf("the error lacks %q:\n%v", words, err)
				}
			}
		})
	}
}

func TestProgramsReconcilesAreKnown(t *testing.T) {
	t.Parallel()
	config := specimen(t)
	config.Callers = true
	mustInquire(t, config, func(q inquiry) {
		var writes []sim.Entry
		q.Observe(func(e sim.Entry) {
			if e.ByOperator() && e.Verb == sim.VerbCreate {
				writes = append(writes, e)
			}
		})
		q.pose("fail", "no luck")
		if err := q.Settle(); !errors.Is(err, sim.ErrFailing) || !strings.Contains(err.Error(), "operator/configmap/question: no luck") {
			t.Errorf("with a reconcile that fails, Settle returned %v", err)
		}
		q.ask("echo", "well")
		if len(writes) != 1 || writes[0].Actor != "operator/configmap/question" || len(writes[0].Callers) == 0 || writes[0].Callers[0].Function != "main.answerer.Reconcile" {
			t.Errorf("its writes are %#v", writes)
		}
	})
}

func TestProgramsCacheTakesFaults(t *testing.T) {
	t.Parallel()
	mustInquire(t, specimen(t), func(q inquiry) {
		var answers []string
		q.Observe(func(e sim.Entry) {
			if secret, ok := e.New.(*corev1.Secret); ok {
				answers = append(answers, string(secret.Data["answer"]))
			}
		})
		q.ask("echo", "1")
		q.inject(sim.FreezeCache("ConfigMap"))
		q.ask("echo", "missed")
		if got := q.ask("echo", "2"); got != "1" {
			t.Errorf("with a frozen cache it answered %q", got)
		}
		q.Heal()
		q.awaitAnswer()

		q.inject(sim.StopOperator())
		q.pose("echo", "past")
		q.inject(sim.RewindCache())
		q.pose("echo", "3")
		q.Heal()
		q.awaitAnswer()
		if want := []string{"1", "2", "past", "3"}; !slices.Equal(answers, want) {
			t.Errorf("it answered %q, want %q", answers, want)
		}
	})
}

func TestProgramsGarbageIsCollected(t *testing.T) {
	t.Parallel()
	mustInquire(t, specimen(t), func(q inquiry) {
		for i := range 5 {
			if megabytes, err := strconv.Atoi(q.ask("litter", strconv.Itoa(i))); err != nil || megabytes > 250 {
				t.Fatalf("its heap has %d MB: %v", megabytes, err)
			}
		}
	})
}

func TestBuildSaysWhyItCannot(t *testing.T) {
	t.Parallel()
	specimen(t)
	const imports = "package main\nimport _ \"net/http\"\n"
	for says, files := range map[string]map[string]string{
		"name the folder of the operator's main package": {"a.go": "package library"},
		"cannot be an operator":                          {"a.go": "package main\nfunc main() {}"},
		"package example.com/it/c needs cgo":             {"a.go": imports + `import _ "example.com/it/c"`, "c/c.go": "package c\nimport \"C\""},
		"undefined: typo":                                {"a.go": imports + "func main() { typo() }"},
	} {
		dir := filepath.Join(t.TempDir(), "with a space")
		files["go.mod"] = "module example.com/it\ngo 1.22"
		for name, text := range files {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := sim.Build(t.Context(), dir, nil); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
