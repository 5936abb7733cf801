// Package testkit has what the tests of several packages share.
package testkit

import (
	"context"
	"net"
	"net/http"
	"testing"
	"time"
)

// Dial opens a connection to a server, whatever the address.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// Serve serves handler in memory until the test ends. The clock of testing/synctest stands still while anything
// waits on a real socket.
func Serve(t testing.TB, handler http.Handler) Dial {
	l := &listener{connections: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() {
		_ = server.Close()
		// net/http lingers on a connection whose request it did not read.
		time.Sleep(time.Second)
	})
	return func(context.Context, string, string) (net.Conn, error) {
		near, far := net.Pipe()
		select {
		case l.connections <- far:
			return near, nil
		case <-l.closed:
			return nil, net.ErrClosed
		}
	}
}

type listener struct {
	connections chan net.Conn
	closed      chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case connection := <-l.connections:
		return connection, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error { close(l.closed); return nil }

func (*listener) Addr() net.Addr { return &net.UnixAddr{Name: "pipe"} }
