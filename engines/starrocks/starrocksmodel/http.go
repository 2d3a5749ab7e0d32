package starrocksmodel

import (
	"errors"
	"fmt"
	"net/http"
)

// Respond follows HealthAction, which counts backends and checks nothing, and BootstrapFinishAction.
func (fe *frontend) Respond(port int, request *http.Request) (int, string, error) {
	switch {
	case asks(request, "/api/health") && port == feHTTPPort:
		total, online := 0, 0
		for _, be := range fe.meta.cluster.backends {
			if be.compute {
				continue
			}
			if total++; be.Alive {
				online++
			}
		}
		return http.StatusOK, fmt.Sprintf(`{"online_backend_num":%d,"total_backend_num":%d,"status":"OK"}`, online, total), nil
	case asks(request, "/api/bootstrap") && port == feHTTPPort:
		// Readiness shows only in the body. Here it lapses with the leader; upstream may take 300 s more.
		if _, err := fe.forward(); err != nil {
			return http.StatusOK, `{"status":"FAILED","msg":"not ready"}`, nil
		}
		return http.StatusOK, `{"status":"OK","msg":"Success"}`, nil
	}
	return 0, "", unknownRequest(port, request)
}

// Respond follows health_action.cpp: a constant, whether or not the backend is registered.
func (be *backend) Respond(port int, request *http.Request) (int, string, error) {
	if asks(request, "/api/health") && port == beHTTPPort {
		return http.StatusOK, `{"status":"OK","msg":"To Be Added"}`, nil
	}
	return 0, "", unknownRequest(port, request)
}

func asks(request *http.Request, path string) bool {
	return request.Method == http.MethodGet && request.URL.Path == path
}

func unknownRequest(port int, request *http.Request) error {
	return fmt.Errorf("the StarRocks model does not know %s %s on port %d: %w", request.Method, request.URL.Path, port, errors.ErrUnsupported)
}
