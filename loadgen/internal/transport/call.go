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
	// Start is when it needed a connection. The rest are set if it opened one.
	Start             time.Time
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
}

// Send returns when the reply's headers have come, or the request has failed.
func (c *Client) Send(ctx context.Context, r Request) *Call {
	call := &Call{Start: time.Now(), deadlines: deadlines{limits: r.Limits, watchdog: r.Watchdog}}
	call.ctx, call.cancel = context.WithCancelCause(ctx)
	var random [24]byte
	_, _ = rand.Read(random[:])
	ids := hex.EncodeToString(random[:])
	call.TraceID, call.RequestID = ids[:32], "llmload-"+ids[32:]
	r.Header["X-Request-Id"] = []string{call.RequestID}
	r.Header["Traceparent"] = []string{"00-" + call.TraceID + "-" + ids[32:] + "-01"}

	trace := call.dialing.trace()
	trace.GetConn = call.onGetConn
	request := &http.Request{Method: http.MethodGet, URL: r.URL, Host: c.Host, Header: r.Header, Close: !r.Reuse.allowed(call.Start)}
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
	call.DNS, call.Connect, call.TLS = call.dialing.taken()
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
	if !c.attempted {
		c.attempted, c.Start = true, time.Now()
		c.arm(c.Start)
	} else if c.awaited.Load() && isHTTP2(c.dialing.connection().Conn) {
		c.cancel(errRefused)
	}
}

// Connected reports whether the request may have reached the server.
func (c *Call) Connected() bool { return c.dialing.connection().Conn != nil }

// Sink takes a reply's bytes as they come, with their time since the start. It may be fed again after it is done.
type Sink interface {
	Feed(chunk []byte, at time.Duration) (done bool)
}

// body is all that a read needs. Between two chunks, other streams push this one out of the CPU's
// caches, and each pointer followed then costs more than the parsing.
type body struct {
	sink  Sink
	start time.Time
	// socket is nil if the reply has none to itself. last is the time of the read before.
	socket *shortcut
	last   time.Duration
}

func (b *body) now() time.Duration { return max(1, b.last, time.Since(b.start)) }

// timeOfRead is the kernel's, unless a step of the wall clock, which that goes by, could have made it.
func (b *body) timeOfRead() time.Duration {
	const believable = 100 * time.Millisecond
	at := time.Duration(-1)
	if b.socket != nil {
		at = time.Duration(b.socket.arrived.Load() - b.start.UnixNano())
	}
	if at <= 0 || at < b.last || at > b.last+believable && at > b.now() {
		at = b.now()
	}
	b.last = at
	return at
}

type readBuffer [2 << 10]byte

var readBuffers = sync.Pool{New: func() any { return new(readBuffer) }}

// Read feeds sink until it is done. Otherwise it returns the error that ended the body, io.EOF included.
func (c *Call) Read(sink Sink) error {
	c.body = body{sink: sink, start: c.Start}
	b, conn := &c.body, c.dialing.connection().Conn
	if conn != nil && c.Response.ProtoMajor == 1 {
		b.socket = shortcutOf(conn)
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
		if b.sink.Feed(buffer[:n], b.timeOfRead()) {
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
	defer time.AfterFunc(wait, func() { c.cancel(nil) }).Stop()
	read, _ := io.ReadAll(io.LimitReader(c.Response.Body, limit))
	return read
}

// Close keeps the connection if the reply was whole, and the rest of it comes at once.
func (c *Call) Close(whole bool) {
	c.disarm()
	if c.Response != nil {
		if whole {
			c.readBriefly(maxTrailerBytes, trailerWait)
		}
		_ = c.Response.Body.Close()
	}
	c.cancel(nil)
}
