package transport

import (
	"context"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"
)

const connectTimeout = 10 * time.Second

// Dial opens a connection.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// sockets counts those of all clients, since descriptors are the process's.
var sockets struct {
	sync.Mutex
	open int
}

// maxSockets leaves descriptors for /metrics, the config and the keys.
var maxSockets = sync.OnceValue(func() int {
	limit := descriptorLimit()
	return max(1, limit-max(24, limit/16))
})

// share is one client's part of the sockets. A hung address stops at four fifths of what is left to
// it, and a hung client at eight ninths, so the others can still be watched.
type share struct {
	open      int
	byAddress map[string]int
}

func (s *share) take(address string, limit int) bool {
	sockets.Lock()
	defer sockets.Unlock()
	if free := limit - sockets.open; s.open >= 8*free || s.byAddress[address] >= 4*free {
		return false
	}
	if s.byAddress == nil {
		s.byAddress = make(map[string]int)
	}
	sockets.open++
	s.open++
	s.byAddress[address]++
	return true
}

func (s *share) giveBack(address string) {
	sockets.Lock()
	defer sockets.Unlock()
	sockets.open--
	s.open--
	if s.byAddress[address]--; s.byAddress[address] == 0 {
		delete(s.byAddress, address)
	}
}

func (s *share) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if !s.take(address, maxSockets()) {
		return nil, fmt.Errorf("this address has its share of the descriptors: %w", syscall.EMFILE)
	}
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		s.giveBack(address)
		return nil, err
	}
	return tuned(conn.(*net.TCPConn), func() { s.giveBack(address) }), nil
}

// plainConn is a connection that stays with Go's poller.
type plainConn struct {
	net.Conn
	closed func()
}

func untuned(conn net.Conn, closed func()) net.Conn {
	return &plainConn{Conn: conn, closed: sync.OnceFunc(closed)}
}

func (c *plainConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
}
