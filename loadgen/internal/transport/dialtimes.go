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
	mu sync.Mutex
	// needed is when the request asked for a connection, and attempted when the latest address was tried.
	needed, started, attempted, handshakes time.Time
	// opened is when the last step that the trace shows ended.
	opened            time.Time
	dns, connect, tls time.Duration
	tlsFailed         bool
	got               httptrace.GotConnInfo
	// held is how long the request waited for llmload alone, before it left.
	held time.Duration
	left bool
}

// opening is what a socket knows of its own start.
type opening struct {
	// roundTrip is the kernel's time for TCP's handshake. It is zero if that is unknown, or needed a second try.
	roundTrip time.Duration
	// heard says that bytes have come on it.
	heard bool
}

func (d *dialTimes) trace() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		DNSStart:          func(httptrace.DNSStartInfo) { d.onStart() },
		DNSDone:           d.onResolved,
		ConnectStart:      func(string, string) { d.onAttempt() },
		ConnectDone:       d.onConnect,
		TLSHandshakeStart: d.onHandshakeStart,
		TLSHandshakeDone:  d.onHandshakeDone,
	}
}

func (d *dialTimes) onNeed(now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// A second need is a redirect's or a stale connection's, and the time before it is not llmload's alone.
	d.needed, d.left = now, !d.needed.IsZero()
}

func (d *dialTimes) onAttempt() {
	d.onStart()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.attempted = time.Now()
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
		d.opened = time.Now()
		d.connect = max(1, d.opened.Sub(d.started))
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
		d.opened = time.Now()
		d.tls = max(1, d.opened.Sub(d.handshakes))
	}
}

func (d *dialTimes) onConnection(got httptrace.GotConnInfo) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.got = got
}

// onLeaving comes just before a write. The first shows how much of the time so far was neither the network's nor
// the server's: goroutines waiting for their turn. In any doubt, the time stays in the latency.
func (d *dialTimes) onLeaving(socket opening, now time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.left {
		return
	}
	d.left = true
	// A SOCKS proxy's handshake is in no trace.
	untraced := socket.heard && d.tls == 0
	switch {
	case d.got.WasIdle && d.started.IsZero():
		d.held = now.Sub(d.needed)
	case !d.got.Reused && d.connect > 0 && !untraced:
		d.held = d.started.Sub(d.needed) + now.Sub(d.opened)
		if connect := d.attempted.Sub(d.started) + socket.roundTrip; socket.roundTrip > 0 && connect < d.connect {
			d.held, d.connect = d.held+d.connect-connect, connect
		}
	}
}

// connection is the one that the request went out on. Its Conn is nil if there was none.
func (d *dialTimes) connection() httptrace.GotConnInfo {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.got
}

func (d *dialTimes) taken() (dns, connect, tls, held time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.dns, d.connect, d.tls, d.held
}

func (d *dialTimes) handshakeFailed() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.tlsFailed
}
