package sim_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/driftsim/driftsim/sim"
)

func fetch(transport http.RoundTripper, url string) string {
	response, err := (&http.Client{Transport: transport, Timeout: time.Minute}).Get(url)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(response.Status, " ", response.ContentLength, " ", response.Body.Close())
}

func TestTransportReachesPodsAndMeetsFaults(t *testing.T) {
	inWorld(t, sim.Config{}, func(b bench) {
		pod, headless := webPod("a", 8080), webService()
		headless.Name, headless.Spec.ClusterIP, pod.Spec.Subdomain = "all", "None", "all"
		b.create(webService(), headless, pod)
		b.settled(pod)
		for _, host := range []string{"web", "web.default.svc.cluster.local", "a.all:8080", pod.Status.PodIP + ":8080"} {
			equal(b, host, fetch(b.Transport(), "http://"+host+"/"), "200 OK 0 <nil>")
		}
		b.contains(fetch(b.Transport(), "http://web:81/"), "connection refused")
		b.contains(fetch(b.Transport(), "http://absent/"), "no such host")

		b.inject(sim.Hang(key("a")), time.Hour)
		before := b.Elapsed()
		b.contains(fetch(b.Transport(), "http://web/"), "i/o timeout")
		equal(b, "waited", b.Elapsed()-before, 30*time.Second)
	})
}

func TestShortNamesResolveInTheOperatorsNamespace(t *testing.T) {
	var mgr ctrl.Manager
	inWorld(t, sim.Config{OperatorNamespace: "kube-system", Operator: func(m ctrl.Manager) error { mgr = m; return nil }}, func(b bench) {
		b.launch(webPod("a", 8080))
		b.launch(webService())
		b.contains(fetch(sim.Transport(mgr), "http://web/"), "no such host")
		b.contains(fetch(sim.Transport(mgr), "http://web.default/"), "200 OK")

		for host, want := range map[string]string{"web": "no such host", "web.default": "recognises pod a"} {
			connector, err := sim.Connector(mgr)("root@tcp(" + host + ":80)/")
			b.must(err)
			_, err = connector.Connect(ctx)
			b.contains(fmt.Sprint(err), want)
		}
		_, err := sim.Exec(mgr)(ctx, "", "a", "main", "true")
		b.contains(fmt.Sprint(err), "container not found")
	})
}
