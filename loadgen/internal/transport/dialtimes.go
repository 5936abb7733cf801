package transport

import (
	"crypto/tls"
	"net/http/httptrace"
	"sync"
	"time"
)

// dialTimes follows the opening of a connection. A dial runs in a goroutine of its own, and may
// outlive its request.
type dialTimes struct {
	mu                  sync.Mutex
	started, handshakes time.Time
	dns, connect, tls   time.Duration
	tlsFailed           bool
	got                 httptrace.GotConnInfo
}

func (d *dialTimes) trace() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		DNSStart:          func(httptrace.DNSStartInfo) { d.onStart() },
		DNSDone:           d.onResolved,
		ConnectStart:      func(string, string) { d.onStart() },
		ConnectDone:       d.onConnect,
		TLSHandshakeStart: d.onHandshakeStart,
		TLSHandshakeDone:  d.onHandshakeDone,
	}
}

func (d *dialTimes) onStart() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.started.IsZero() {
		d.started = time.Now()
	}
}

func (d *dialTimes) onResolved(httptrace.DNSDoneInfo) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.dns = max(1, time.Since(d.started))
}

func (d *dialTimes) onConnect(_, _ string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		d.connect = max(1, time.Since(d.started))
	}
}

func (d *dialTimes) onHandshakeStart() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.handshakes = time.Now()
}

func (d *dialTimes) onHandshakeDone(_ tls.ConnectionState, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tlsFailed = err != nil; err == nil {
		d.tls = max(1, time.Since(d.handshakes))
	}
}

func (d *dialTimes) onConnection(got httptrace.GotConnInfo) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.got = got
}

// connection is the one that the request went out on. Its Conn is nil if there was none.
func (d *dialTimes) connection() httptrace.GotConnInfo {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.got
}

func (d *dialTimes) taken() (dns, connect, tls time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.dns, d.connect, d.tls
}

func (d *dialTimes) handshakeFailed() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.tlsFailed
}
