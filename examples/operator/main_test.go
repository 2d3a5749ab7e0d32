package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/websocket"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/driftsim/driftsim/engines"
	"github.com/driftsim/driftsim/engines/mysql/mysqlmodel"
	"github.com/driftsim/driftsim/model"
	"github.com/driftsim/driftsim/sim"
)

func TestLinksNoSimulator(t *testing.T) {
	simulator := regexp.MustCompile(`(?m)^(testing(/.*)?|.*/driftsim/(sim|props|examples/internal|engines/simulate|engines/\w+/\w+model)\b.*)$`)
	linked := func(args ...string) []string {
		packages, err := exec.Command("go", append([]string{"list", "-deps"}, args...)...).Output()
		check(t, err)
		return simulator.FindAllString(string(packages), -1)
	}
	if found := linked("."); found != nil {
		t.Errorf("the operator links %q", found)
	}
	if linked("-test", ".") == nil {
		t.Error("the pattern misses the simulator even in this test")
	}
}

type simulated struct {
	*sim.World
	t *testing.T
}

func (s simulated) await(what string, done func() bool) {
	if !s.Await(time.Hour, done) {
		s.t.Fatalf("the simulator waits for %s: %s", what, operatorUser{s, s.t}.account())
	}
}

func (s simulated) write() error     { return s.Write("default", "db") }
func (s simulated) read() model.Read { return s.Read("default", "db")[0] }

func (s simulated) kill(pod string) {
	check(s.t, s.Inject(sim.CrashPod(client.ObjectKey{Namespace: "default", Name: pod}), 0))
}

func simulate(t *testing.T, seed uint64) (stages []stage) {
	scheme, err := newScheme()
	check(t, err)
	crds, err := sim.LoadCRDs("config")
	check(t, err)
	check(t, sim.Run(sim.Config{
		Seed: seed, Scheme: scheme, CRDs: crds, Nodes: []sim.Node{node}, Engines: []engines.Model{mysqlmodel.New},
		Operator: func(mgr ctrl.Manager) error {
			return setUp(mgr, engines.Access{Connector: sim.Connector(mgr), Exec: sim.Exec(mgr)})
		},
	}, func(w *sim.World) error {
		stages = play(t, simulated{w, t}, func() {})
		return nil
	}))
	return stages
}

const recording = "testdata/stages.yaml"

func TestSimulatorGivesTheRecordedSnapshots(t *testing.T) {
	text, err := os.ReadFile(recording)
	check(t, err)
	var want []stage
	check(t, yaml.UnmarshalStrict(text, &want))
	for seed := range uint64(3) {
		if diff := cmp.Diff(want, simulate(t, seed)); diff != "" {
			t.Errorf("seed %d, -real +simulated:\n%s", seed, diff)
		}
	}
}

// The server speaks the channel protocol of kubectl exec: the first byte of a message is its stream.
func TestExec(t *testing.T) {
	server := httptest.NewServer(websocket.Server{Handshake: func(*websocket.Config, *http.Request) error { return nil }, Handler: func(ws *websocket.Conn) {
		status := `{"status":"Success"}`
		if ws.Request().FormValue("command") == "false" {
			status = `{"status":"Failure","reason":"NonZeroExitCode","details":{"causes":[{"reason":"ExitCode","message":"1"}]}}`
		}
		for _, message := range []string{"\x01" + ws.Request().URL.String(), "\x02why", "\x03" + status} {
			if err := websocket.Message.Send(ws, []byte(message)); err != nil {
				t.Error(err)
			}
		}
		_ = ws.Close() // the client reports a failure
	}})
	defer server.Close()
	run := podExec(&rest.Config{Host: server.URL})
	output, err := run(t.Context(), "space", "pod", "main", "echo", "a&b")
	if want := "/api/v1/namespaces/space/pods/pod/exec?command=echo&command=a%26b&container=main&stderr=true&stdout=true"; output != want || err != nil {
		t.Errorf("got %q and %v, want %q", output, err, want)
	}
	if _, err := run(t.Context(), "space", "pod", "main", "false"); err == nil || err.Error() != "command terminated with exit code 1: why" {
		t.Errorf("got %v", err)
	}
}
