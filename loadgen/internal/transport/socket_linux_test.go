//go:build linux && (amd64 || arm64)

package transport

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/nettest"
)

// connected returns the two ends of a connection on loopback.
func connected(t *testing.T) (client, server *net.TCPConn) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if client, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)); err != nil {
		t.Fatal(err)
	}
	if server, err = listener.AcceptTCP(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return client, server
}

func polled(t *testing.T, conn *net.TCPConn) *socket {
	t.Helper()
	s, ok := tuned(conn, func() {}).(*socket)
	if !ok {
		t.Fatal("no poller took the connection")
	}
	t.Cleanup(func() { s.Close() })
	_ = s.SetDeadline(time.Now().Add(time.Minute))
	return s
}

func TestASocketIsANetConn(t *testing.T) {
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
		client, server := connected(t)
		one, other := polled(t, client), polled(t, server)
		return one, other, func() { one.Close(); other.Close() }, nil
	})
}

// The bytes and the end make one event, so the short read that takes the bytes must not be the last.
func TestAnEndThatCameWithTheLastBytesIsRead(t *testing.T) {
	for linger, want := range map[int]error{-1: nil, 0: syscall.ECONNRESET} {
		client, server := connected(t)
		_, _ = server.Write([]byte(token))
		_ = server.SetLinger(linger)
		server.Close()
		if got, err := io.ReadAll(polled(t, client)); string(got) != token || !errors.Is(err, want) {
			t.Errorf("read %q and then %v, want %v", got, err, want)
		}
	}
}

func TestAWriteLargerThanTheKernelsBuffersArrivesWhole(t *testing.T) {
	client, server := connected(t)
	_ = client.SetWriteBuffer(64 << 10)
	s, sent := polled(t, client), bytes.Repeat([]byte("0123456"), 1<<20)
	go func() {
		_, _ = s.Write(sent)
		s.Close()
	}()
	if got, err := io.ReadAll(server); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d of %d bytes arrived: %v", len(got), len(sent), err)
	}
}

// slowSink is never done, and is slower than its server.
type slowSink struct{ fed atomic.Int64 }

func (s *slowSink) Feed([]byte, time.Duration) bool {
	s.fed.Add(1)
	time.Sleep(time.Millisecond)
	return false
}

func TestAFloodHoldsUpNeitherOtherSocketsNorClose(t *testing.T) {
	client, server := connected(t)
	flooded, sink, chunk := polled(t, client), new(slowSink), chunked(strings.Repeat("x", 249))
	flooded.aligned = true
	flooded.to.Store(&body{sink: sink})
	go func() {
		for err := error(nil); err == nil; {
			_, err = server.Write([]byte(strings.Repeat(chunk, 64)))
		}
	}()
	ended := make(chan error)
	go func() {
		// Every read is one whole chunk, and so is diverted.
		_, err := flooded.Read(make([]byte, len(chunk)))
		ended <- err
	}()
	for sink.fed.Load() == 0 {
		time.Sleep(time.Millisecond)
	}

	for range pollers {
		client, server := connected(t)
		quiet := polled(t, client)
		_ = quiet.SetDeadline(time.Now().Add(10 * time.Second))
		_, _ = server.Write([]byte(token))
		if _, err := quiet.Read(make([]byte, len(token))); err != nil {
			t.Fatal("beside a flood:", err)
		}
	}
	flooded.Close()
	if err := <-ended; !errors.Is(err, net.ErrClosed) {
		t.Errorf("the flooded read ended with %v", err)
	}
}

func TestAConnectionWorksWithNoDescriptorToSpare(t *testing.T) {
	client, server := connected(t)
	var limit syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit),
		syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 1, Max: limit.Max})); err != nil {
		t.Fatal(err)
	}
	conn := tuned(client, func() {})
	_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	defer conn.Close()
	_, _ = server.Write([]byte(token))
	server.Close()
	if got, err := io.ReadAll(conn); string(got) != token || err != nil || shortcutOf(conn) != nil {
		t.Errorf("read %q, %v, from a %T", got, err, conn)
	}
}

type timesSink chan time.Duration

func (s timesSink) Feed(_ []byte, at time.Duration) bool {
	s <- at
	return false
}

func TestOnlyTheSteadyMiddleOfAStreamAmongManyIsBatched(t *testing.T) {
	client, server := connected(t)
	s, times, start := polled(t, client), make(timesSink, 1), time.Now()
	s.aligned = true
	reply := &body{sink: times, start: start, socket: &s.shortcut, clock: arrivalClock{wallStart: start.UnixNano()}}
	reply.sawOutput = true
	s.to.Store(reply)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = s.Read(make([]byte, 1024))
	}()
	// send returns how long after the write's end the chunk is said to have come.
	send := func() time.Duration {
		time.Sleep(shortestSteady + time.Millisecond)
		_, _ = server.Write([]byte(chunked(token)))
		written := time.Since(start)
		return <-times - written
	}
	batched := func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.poller == &s.pollers.batched
	}

	for range 3 * steadyGaps {
		send()
	}
	if batched() {
		t.Error("a lone stream is batched")
	}
	shortcutStreams.Add(manyStreams)
	defer shortcutStreams.Add(-manyStreams)
	if send(); !batched() {
		t.Fatal("a steady stream among many is not batched")
	}
	late := make([]time.Duration, 21)
	for i := range late {
		late[i] = send()
	}
	if slices.Sort(late); late[len(late)/2] > 0 {
		t.Errorf("chunks are timed by their batch, and late by %v", late)
	}
	_, _ = server.Write([]byte("0\r\n\r\n"))
	if <-ended; batched() {
		t.Error("the next reply's head would wait for a batch")
	}
}

// heldSink says when it is fed, and then waits to be let go.
type heldSink struct{ fed, release chan struct{} }

func (s heldSink) Feed([]byte, time.Duration) bool {
	s.fed <- struct{}{}
	<-s.release
	return false
}

func TestASinkIsFedOutsideTheSocketsLockAndBeforeTheReadReturns(t *testing.T) {
	client, server := connected(t)
	s, sink := polled(t, client), heldSink{fed: make(chan struct{}), release: make(chan struct{})}
	s.aligned = true
	s.to.Store(&body{sink: sink})
	ended := make(chan error)
	go func() {
		_, err := s.Read(make([]byte, 1024))
		ended <- err
	}()
	time.Sleep(20 * ms) // so that it is the poller that feeds
	_, _ = server.Write([]byte(chunked(token)))
	<-sink.fed

	if err := s.Close(); err != nil { // which takes the lock
		t.Fatal(err)
	}
	select {
	case err := <-ended:
		t.Fatalf("the read returned while its sink was in use: %v", err)
	case <-time.After(20 * ms):
	}
	close(sink.release)
	if err := <-ended; !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
