package engines

import "net/http"

// An HTTPServer is a [Process] that also answers HTTP requests.
type HTTPServer interface {
	// Respond answers a request to a port that the process listens on. The error
	// may be [ErrNoAnswer], or wrap errors.ErrUnsupported for what is not modelled.
	Respond(port int, request *http.Request) (status int, body string, err error)
}
