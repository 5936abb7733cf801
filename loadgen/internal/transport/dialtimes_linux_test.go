//go:build linux && (amd64 || arm64)

package transport

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"testing"
	"time"

	"github.com/prometheus/common/config"
	"golang.org/x/sys/unix"
)

const pause = 200 * ms

func answerLate(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	time.Sleep(pause)
	_, _ = io.WriteString(w, token)
}

func trustingClient(t *testing.T) *Client {
	t.Helper()
	client, err := NewClient(config.HTTPClientConfig{TLSConfig: config.TLSConfig{InsecureSkipVerify: true}}, false, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// timeCall returns a call that has ended, and its time from Start to the headers.
func timeCall(ctx context.Context, t *testing.T, client *Client, to string) (*Call, time.Duration) {
	t.Helper()
	address, _ := url.Parse(to)
	call := client.Send(ctx, Request{
		URL: address, Header: http.Header{}, Body: []byte("{}"),
		Limits: Limits{Whole: time.Minute}, Reuse: new(Reuse), Watchdog: NewWatchdog(t.Context()),
	})
	latency := time.Since(call.Start)
	if call.Failure != nil {
		t.Fatal(call.Failure)
	}
	call.Close(true)
	return call, latency
}

// The hooks stand for a goroutine that does not get its turn.
func TestLlmloadsOwnWaitBeforeASendIsNoLatency(t *testing.T) {
	atConnect := &httptrace.ClientTrace{ConnectStart: func(string, string) { time.Sleep(pause) }}
	atWrite := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { time.Sleep(pause) }}
	for name, c := range map[string]struct {
		stuck *httptrace.ClientTrace
		serve func(http.Handler) *httptest.Server
		reuse bool
	}{
		"connecting":            {stuck: atConnect, serve: httptest.NewServer},
		"connecting for TLS":    {stuck: atConnect, serve: httptest.NewTLSServer},
		"writing":               {stuck: atWrite, serve: httptest.NewServer},
		"writing after TLS":     {stuck: atWrite, serve: httptest.NewTLSServer},
		"writing on an old one": {stuck: atWrite, serve: httptest.NewServer, reuse: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, client := c.serve(http.HandlerFunc(answerLate)), trustingClient(t)
			defer server.Close()
			if c.reuse {
				timeCall(t.Context(), t, client, server.URL)
			}
			call, latency := timeCall(httptrace.WithClientTrace(t.Context(), c.stuck), t, client, server.URL)
			if call.Held < pause || call.Connect >= pause || latency < pause {
				t.Errorf("held for %v, with %v to connect and a latency of %v", call.Held, call.Connect, latency)
			}
		})
	}
}

func TestASlowTLSHandshakeIsLatency(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(answerLate))
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		time.Sleep(pause)
		return nil, nil //nolint:nilnil // It keeps the server's own.
	}}
	server.StartTLS()
	defer server.Close()
	if call, latency := timeCall(t.Context(), t, trustingClient(t), server.URL); latency < 2*pause || call.TLS < pause {
		t.Errorf("a latency of %v, with %v for TLS", latency, call.TLS)
	}
}

// The kernel drops a SYN while the queue is full, and the client sends it again after a second.
func TestAWaitForAFullAcceptQueueIsLatency(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(answerLate))
	defer server.Close()
	raw, _ := server.Listener.(*net.TCPListener).SyscallConn()
	_ = raw.Control(func(fd uintptr) { _ = unix.Listen(int(fd), 0) })
	address := server.Listener.Addr().String()
	filler, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	defer filler.Close()
	started := make(chan struct{})
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{ConnectStart: func(string, string) {
		time.AfterFunc(3*pause, func() { server.Start(); close(started) })
	}})
	call, latency := timeCall(ctx, t, trustingClient(t), "http://"+address)
	<-started
	if call.Connect < 3*pause || latency < 4*pause {
		t.Errorf("a latency of %v, with %v to connect", latency, call.Connect)
	}
}

func TestTimeThatMayBeAnothersIsNeverHeld(t *testing.T) {
	began := time.Now()
	later := began.Add(time.Second)
	for name, c := range map[string]struct {
		before func(*dialTimes)
		socket opening
	}{
		"a SOCKS proxy's handshake": {
			before: func(d *dialTimes) { d.started, d.opened, d.connect = began, began, 1 },
			socket: opening{heard: true},
		},
		"a wait for another request's connection": {
			before: func(d *dialTimes) { d.started, d.got = began, httptrace.GotConnInfo{Reused: true, WasIdle: true} },
		},
		"a redirect": {
			before: func(d *dialTimes) { d.onNeed(began); d.got.WasIdle = true },
		},
	} {
		var d dialTimes
		d.onNeed(began)
		c.before(&d)
		if d.onLeaving(c.socket, later); d.held != 0 {
			t.Errorf("%s: held for %v", name, d.held)
		}
	}
}
