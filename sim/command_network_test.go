//go:build linux

package sim_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftsim/driftsim/sim"
)

func TestSealedCommandReachesOnlyTheWorld(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	t.Parallel()
	path := t.TempDir() + "/specimen"
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", path, "./internal/lockstep/specimen").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it has reached a real server") }))
	defer outside.Close()
	today, service := time.Now(), webService()
	service.Spec.ClusterIP = "127.96.9.9"
	config := sim.Config{Command: &sim.Command{Args: []string{path}, Sealed: true, Quiet: 50 * time.Millisecond}, Objects: []client.Object{webPod("a", 8081)}}
	mustInquire(t, config, func(q inquiry) {
		b := bench{q.World, t}
		equal(t, "its calendar starts today", time.Since(today).Abs() < time.Hour, true)
		b.create(service)
		b.settle()
		for _, test := range [][3]string{
			{"get", outside.URL, "connection refused"},
			{"lookup", "web", "[127.96.9.9]"},
			{"lookup", "updates.example.invalid", "no such host"},
			{"get", "http://web.default/health", "200 OK"},
			{"dial", net.JoinHostPort("web", "81"), "connection refused"},
		} {
			q.pose(test[0], test[1])
			if !q.Linger(time.Minute, func() bool { return strings.Contains(q.answer(), test[2]) }) {
				t.Errorf("%s %s gave %q, want %q", test[0], test[1], q.answer(), test[2])
			}
		}
		b.contains(fmt.Sprint(q.Gaps()), "updates.example.invalid")
		q.pose("dial", "web:80") // and says nothing
		equal(t, "another protocol is a gap", q.Linger(time.Minute, func() bool {
			return q.answer() != "" && q.Settle() == nil && strings.Contains(fmt.Sprint(q.Gaps()), "port 80")
		}), true)
		q.inject(sim.CrashOperator(1))
		q.pose("echo", "last words")
		q.awaitAnswer()
		q.pose("get", "http://web/")
		equal(t, "a second process reaches pods", q.Linger(time.Minute, func() bool { return q.awaitAnswer() == "200 OK" }), true)
	})
}
