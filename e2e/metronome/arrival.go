//go:build e2e

package main

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A request arrives when the kernel gets it. Timed from its handler, the wait for this server's own core would be
// missing from the truth, and show as the client's error.

type stampingListener struct{ net.Listener }

func listenStamping() (net.Listener, error) {
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) })
	}}
	listener, err := config.Listen(context.Background(), "tcp", "127.0.0.1:0")
	return stampingListener{listener}, err
}

func (l stampingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	raw, err := conn.(*net.TCPConn).SyscallConn()
	return &stampingConn{Conn: conn, raw: raw}, err
}

type stampingConn struct {
	net.Conn
	raw syscall.RawConn
	// arrived is the kernel's Unix time for the latest bytes, in nanoseconds.
	arrived atomic.Int64
}

func (c *stampingConn) Read(into []byte) (n int, err error) {
	control, controlSize := make([]byte, 64), 0
	waitErr := c.raw.Read(func(fd uintptr) (done bool) {
		n, controlSize, _, _, err = unix.Recvmsg(int(fd), into, control, 0)
		return err != unix.EAGAIN
	})
	switch {
	case waitErr != nil:
		return 0, waitErr
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	var stamp unix.Timespec
	if controlSize > unix.CmsgLen(0) {
		_, _ = binary.Decode(control[unix.CmsgLen(0):], binary.NativeEndian, &stamp)
	}
	c.arrived.Store(stamp.Nano())
	return n, nil
}

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

// arrivalOf is now, if the kernel gave no time. It gives none for a moment after the first socket asks.
func arrivalOf(r *http.Request) time.Time {
	now, stamp := time.Now(), r.Context().Value(connKey{}).(*stampingConn).arrived.Load()
	if stamp == 0 {
		return now
	}
	return now.Add(time.Duration(stamp - now.UnixNano()))
}
