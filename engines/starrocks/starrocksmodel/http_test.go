package starrocksmodel_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func (s site) answers(pod, target, want string) {
	s.t.Helper()
	var got string
	if response, err := (&http.Client{Transport: s.Transport()}).Get("http://" + host(pod) + target); err != nil {
		got = err.Error()
	} else {
		body, err := io.ReadAll(response.Body)
		s.must(err)
		s.must(response.Body.Close())
		got = response.Status + " " + string(body)
	}
	if !strings.Contains(got, want) {
		s.t.Errorf("%s%s answers %q, want %q", pod, target, got, want)
	}
}

func TestHealthChecksNothingAndBootstrapNeedsALeader(t *testing.T) {
	inSite(t, 3, 3, func(s site) {
		s.answers("be-0", ":8040/api/health", `200 OK {"status":"OK"`)
		s.answers("fe-1", ":8030/api/bootstrap", `200 OK {"status":"OK"`)
		s.answers("fe-1", ":8030/metrics", "does not know GET /metrics")
		s.stop("be-2")
		s.Advance(time.Minute)
		s.stop("fe-0", "fe-2")
		s.Advance(10 * time.Minute)
		s.answers("fe-1", ":8030/api/health", `200 OK {"online_backend_num":2,"total_backend_num":3`)
		s.answers("fe-1", ":8030/api/bootstrap", `200 OK {"status":"FAILED","msg":"not ready"}`)
	})
}
