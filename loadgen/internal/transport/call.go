package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/loadgen/internal/prefetch"
)

const (
	maxErrorBodyBytes = 64 << 10
	errorBodyWait     = 2 * time.Second
	// A reply's last bytes may trail its end mark. Waiting a moment for them saves the connection.
	trailerWait     = 100 * time.Millisecond
	maxTrailerBytes = 4 << 10
)

// Request is what Client.Send needs. It takes over Header. With no Body it is a GET.
type Request struct {
	URL      *url.URL
	Header   http.Header
	Body     []byte
	Limits   Limits
	Reuse    *Reuse
	Watchdog *Watchdog
}

// Call is a request that has been sent. End it with Close.
type Call struct {
	body body
	deadlines
	RequestID, TraceID string
	// URL is where it was sent, before any redirect.
	URL *url.URL
	// Start is when it needed a connection, put off by Held: the time that it then waited for llmload alone.
	Start time.Time
	Held  time.Duration
	// These are set if it opened a connection.
	DNS, Connect, TLS time.Duration
	// Sent is the request as it went out. Response is nil if no reply began, and Failure then says why.
	Sent     *http.Request
	Response *http.Response
	Failure  *Failure

	ctx     context.Context //nolint:containedctx // The call is the request.
	dialing dialTimes
	// attempted says that it got as far as needing a connection, and awaited that an answer is due on one.
	attempted bool
	awaited   atomic.Bool
	// readsSocket says that nothing stands between the socket and the Sink but the goroutine that reads it.
	readsSocket atomic.Bool
}

// Send returns when the reply's headers have come, or the request has failed.
func (c *Client) Send(ctx context.Context, r Request) *Call {
	call := &Call{URL: r.URL, Start: time.Now(), deadlines: deadlines{limits: r.Limits, watchdog: r.Watchdog}}
	call.deadlines.catchUp = call.catchUp
	call.ctx, call.cancel = context.WithCancelCause(ctx)
	var random [24]byte
	_, _ = rand.Read(random[:])
	ids := hex.EncodeToString(random[:])
	call.TraceID, call.RequestID = ids[:32], "llmload-"+ids[32:]
	r.Header["X-Request-Id"] = []string{call.RequestID}
	r.Header["Traceparent"] = []string{"00-" + call.TraceID + "-" + ids[32:] + "-01"}

	trace := call.dialing.trace()
	trace.GetConn, trace.GotConn, trace.WroteRequest = call.onGetConn, call.onGotConn, call.onWroteRequest
	request := &http.Request{Method: http.MethodGet, URL: r.URL, Host: c.Host, Header: r.Header}
	request.Close = !r.Reuse.allowed(call.Start)
	if r.Body != nil {
		// With GetBody, a request that a stale connection took no byte of goes out on a new one.
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(r.Body)), nil }
		request.Body, _ = request.GetBody()
		request.Method, request.ContentLength = http.MethodPost, int64(len(r.Body))
	} else {
		trace.WroteHeaders = func() { call.awaited.Store(true) }
		trace.GotFirstResponseByte = func() { call.awaited.Store(false) }
	}
	call.Sent = request.WithContext(httptrace.WithClientTrace(call.ctx, trace))

	response, err := c.http.Do(call.Sent) //nolint:bodyclose // See Close.
	call.DNS, call.Connect, call.TLS, call.Held = call.dialing.taken()
	call.Start = call.Start.Add(call.Held)
	if err != nil {
		call.Failure = call.blame(err, r.Reuse)
		return call
	}
	r.Reuse.learn(response.Header)
	call.Sent, call.Response = response.Request, response
	return call
}

// onGetConn starts the clock: reading certificates before it was not the server's time. It also stops
// HTTP/2 from repeating a refused GET, which needs no GetBody for that.
func (c *Call) onGetConn(string) {
	now := time.Now()
	c.dialing.onNeed(now)
	if !c.attempted {
		c.attempted, c.Start = true, now
		c.arm(c.Start)
	} else if c.awaited.Load() && isHTTP2(c.dialing.connection().Conn) {
		c.cancel(errRefused)
	}
	c.noteSend(func(send *sendState) { send.written = false })
}

// onGotConn has a socket tell of its writes, since HTTP/1 calls a request written before it flushes it.
func (c *Call) onGotConn(got httptrace.GotConnInfo) {
	c.dialing.onConnection(got)
	if socket := shortcutOf(got.Conn); socket != nil && !isHTTP2(got.Conn) {
		c.noteSend(func(send *sendState) { send.buffered = true })
		socket.from.Store(c)
	}
}

func (c *Call) onWrite() { c.noteSend(func(send *sendState) { send.buffered = false }) }

func (c *Call) onWroteRequest(httptrace.WroteRequestInfo) {
	c.noteSend(func(send *sendState) { send.written = true })
}

// Connected reports whether the request may have reached the server.
func (c *Call) Connected() bool { return c.dialing.connection().Conn != nil }

// Sink takes a reply's bytes as they come, with their time since the start. It may be fed again after it is done.
type Sink interface {
	Feed(chunk []byte, at time.Duration) (done bool)
}

// body is all that a read needs.
type body struct {
	sink  Sink
	start time.Time
	// socket is nil if the reply has none to itself.
	socket    *shortcut
	clock     arrivalClock
	sawOutput bool
}

// timeRead sets the clock by the read that has just returned, and reports whether the kernel timed it.
func (b *body) timeRead() (byKernel bool) {
	var stamp int64
	if b.socket != nil {
		stamp = b.socket.arrived.Load()
	}
	now := time.Now()
	return b.clock.note(reading{wall: now.UnixNano(), sinceStart: now.Sub(b.start)}, stamp)
}

// SawOutput is for a Sink to call when the bytes that it is being fed hold an output.
func (c *Call) SawOutput() {
	c.body.sawOutput = true
	c.noteOutput(c.Held + c.body.clock.readAt)
}

// Lost is the time since Start in which the request may have waited for llmload.
func (c *Call) Lost(now time.Time) time.Duration { return max(0, c.lostBy(now)-c.Held) }

type readBuffer [2 << 10]byte

var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}

// Read feeds sink until it is done. Otherwise it returns the error that ended the body, io.EOF included.
func (c *Call) Read(sink Sink) error {
	c.body = body{sink: sink, start: c.Start, clock: arrivalClock{wallStart: c.Start.UnixNano()}}
	b, conn := &c.body, c.dialing.connection().Conn
	if c.Response.ProtoMajor == 1 {
		b.socket = shortcutOf(conn)
		c.readsSocket.Store(b.socket != nil)
		prefetchAtReads(conn, prefetch.Of(c), prefetch.Of(sink), prefetch.Of(conn))
	}
	if b.socket != nil && c.Response.TLS == nil && slices.Contains(c.Response.TransferEncoding, "chunked") {
		shortcutStreams.Add(1)
		defer shortcutStreams.Add(-1)
		b.socket.to.Store(b)
		defer b.socket.to.CompareAndSwap(b, nil)
	}
	return b.drain(c.Response.Body)
}

// drain is the hot path. It takes the time once a read, before any parsing, and allocates nothing.
func (b *body) drain(from io.Reader) error {
	buffer, _ := readBuffers.Get().(*readBuffer)
	defer readBuffers.Put(buffer)
	for {
		n, err := from.Read(buffer[:])
		if n == 0 {
			b.socket = nil
		}
		b.timeRead()
		if b.sink.Feed(buffer[:n], b.clock.arrivedAt) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// ReadRefusal returns as much of an error's body as comes soon.
func (c *Call) ReadRefusal() []byte { return c.readBriefly(maxErrorBodyBytes, errorBodyWait) }

func (c *Call) readBriefly(limit int64, wait time.Duration) []byte {
	giveUp := func() {
		c.catchUp(leastPatience)
		c.cancel(nil)
	}
	defer time.AfterFunc(wait, giveUp).Stop()
	read, _ := io.ReadAll(io.LimitReader(c.Response.Body, limit))
	return read
}

// Close keeps the connection if the reply was whole, and the rest of it comes at once.
func (c *Call) Close(whole bool) {
	c.disarm()
	if socket := shortcutOf(c.dialing.connection().Conn); socket != nil {
		socket.from.CompareAndSwap(c, nil)
	}
	if c.Response != nil {
		if whole {
			c.readBriefly(maxTrailerBytes, trailerWait)
		}
		_ = c.Response.Body.Close()
	}
	c.cancel(nil)
}
