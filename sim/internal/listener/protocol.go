package listener

import (
	"context"
	"net"
	"net/http"
	"sync"
)

type connKey struct{}

// OnOtherProtocol has a server tell the port of each connection that ends without one HTTP request.
func OnOtherProtocol(server *http.Server, tell func(port string)) {
	var spoke sync.Map
	handler := server.Handler
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		spoke.Store(r.Context().Value(connKey{}), true)
		handler.ServeHTTP(w, r)
	})
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state != http.StateClosed {
			return
		}
		if _, did := spoke.LoadAndDelete(conn); !did {
			_, port, _ := net.SplitHostPort(conn.LocalAddr().String())
			tell(port)
		}
	}
}
