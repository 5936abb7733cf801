package transport

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"time"
)

const (
	// freshIdle is how soon after a reply a close that belongs to it may still be on its way.
	freshIdle = 5 * time.Millisecond
	// distrustTime is how long connections are not reused after one was closed under a request.
	distrustTime = 10 * time.Minute
)

// Reuse decides whether a replica's connections serve more than one request. Some servers close a
// connection right after a reply without saying so. The next request would cross that close, and
// fail through no fault of theirs.
type Reuse struct {
	mu sync.Mutex
	// safe is false until a reply has shown what kind of server this is.
	safe          bool
	distrustUntil time.Time
}

func (r *Reuse) allowed(now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.safe && !now.Before(r.distrustUntil)
}

// learn knows of llama.cpp, which offers keep-alive and then closes after every streamed reply.
func (r *Reuse) learn(reply http.Header) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.safe = reply.Get("Server") != "llama.cpp"
}

// distrust makes the next failures unambiguous: on a new connection, they are the server's.
func (r *Reuse) distrust(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.distrustUntil = now.Add(distrustTime)
}

// crossedAClose reports whether a request that got no reply was sent on a connection that the server
// was already closing. One that lost a connection which had lain idle was dropped by the server.
func crossedAClose(connection httptrace.GotConnInfo, message string) bool {
	if isHTTP2(connection.Conn) {
		return connection.Reused && strings.Contains(message, "graceful shutdown GOAWAY")
	}
	closedIdle := strings.Contains(message, "server closed idle connection")
	return connection.Reused && (connection.IdleTime < freshIdle || closedIdle)
}

func isHTTP2(conn net.Conn) bool {
	secured, ok := conn.(*tls.Conn)
	return ok && secured.ConnectionState().NegotiatedProtocol == "h2"
}
