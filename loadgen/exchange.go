package loadgen

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

const (
	maxErrorBodyBytes = 64 << 10
	errorBodyWait     = 2 * time.Second
	// A reply's last bytes may trail its end mark. Waiting a moment for them saves the connection.
	trailerWait     = 100 * time.Millisecond
	maxTrailerBytes = 4 << 10
)

// exchange is one HTTP request, from its headers to its verdict.
type exchange struct {
	*send
	Result
	limits    Request
	deadlines deadlines
	dialing   dialTimes

	ctx      context.Context //nolint:containedctx // The exchange is the request.
	cancel   context.CancelCauseFunc
	request  *http.Request
	response *http.Response
	// attempted says that the request got as far as needing a connection to the server.
	attempted bool
}

func (s *send) newExchange() *exchange {
	x := &exchange{send: s, limits: s.job.route.profile.Request, Result: Result{PromptTokens: -1, CachedTokens: -1}}
	x.ctx, x.cancel = context.WithCancelCause(s.lane.ctx)
	return x
}

// prepare builds the request, and reports false if it cannot be sent.
func (x *exchange) prepare(method string, to *url.URL, header http.Header, body []byte) bool {
	var random [24]byte
	_, _ = rand.Read(random[:])
	ids := hex.EncodeToString(random[:])
	x.TraceID, x.RequestID, x.URL = ids[:32], "llmload-"+ids[32:], secret.SafeURL(to)
	header["X-Request-Id"] = []string{x.RequestID}
	header["Traceparent"] = []string{"00-" + x.TraceID + "-" + ids[32:] + "-01"}

	trace := x.dialing.trace()
	trace.GetConn = x.onGetConn
	request := &http.Request{Method: method, URL: to, Header: header, ContentLength: int64(len(body)), Close: !x.job.replica.reuse.allowed(time.Now())}
	if body != nil {
		// With GetBody, a request that a stale connection took no byte of goes out on a new one.
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
	}
	x.request = request.WithContext(httptrace.WithClientTrace(x.ctx, trace))
	err := x.job.route.target.addKey(x.request)
	if x.Start = time.Now(); err != nil {
		x.giveUp(err.Error())
	}
	return err == nil
}

// onGetConn starts the clock. What came before, such as fetching an OAuth2 token, was not the server's time.
func (x *exchange) onGetConn(string) {
	if !x.attempted {
		x.attempted, x.Start = true, time.Now()
		x.deadlines.arm(x.Start, x.limits, &x.lane.engine.watchdog, x.cancel)
	}
}

// start sends the request, and reports whether a reply with a good status has begun.
func (x *exchange) start() bool {
	var err error
	x.response, err = x.job.route.target.client.Do(x.request) //nolint:bodyclose // See close.
	x.Connect, x.TLS = x.dialing.taken()
	if err != nil {
		x.response = nil
		x.failOnSend(err)
		return false
	}
	x.Headers, x.Status = time.Since(x.Start), x.response.StatusCode
	x.job.replica.reuse.learn(x.response.Header)
	if sent := x.response.Request; sent.Response != nil {
		x.URL = oneLine(secret.Redact(secret.SafeURL(sent.URL), x.secrets()))
	}
	if x.Status/100 != 2 {
		x.failOnStatus()
		return false
	}
	return true
}

func (x *exchange) failOnStatus() {
	switch replica := x.job.replica; x.Status {
	case http.StatusTooManyRequests:
		replica.brake.honour(x.response.Header, time.Now())
	case http.StatusNotFound:
		if replica.endpoints.Deployment == "" {
			replica.listing.doubt()
		}
	}
	body := x.readBriefly(maxErrorBodyBytes, errorBodyWait)
	message := x.response.Status
	if location, err := x.response.Location(); err == nil {
		message += ": redirected to " + secret.SafeURL(location)
	} else if said := wire.ErrorMessage([]byte(secret.Redact(string(body), x.secrets()))); said != "" {
		message += ": " + said
	}
	x.fail(classOfStatus(x.Status), message)
}

func (x *exchange) readBriefly(limit int64, wait time.Duration) []byte {
	defer time.AfterFunc(wait, func() { x.cancel(nil) }).Stop()
	body, _ := io.ReadAll(io.LimitReader(x.response.Body, limit))
	return body
}

func (x *exchange) secrets() []string {
	secrets := x.job.route.target.secretsIn(x.request)
	if x.response != nil {
		secrets = append(secrets, x.job.route.target.secretsIn(x.response.Request)...)
	}
	return secrets
}

func (x *exchange) fail(class Class, message string) {
	if class == ClassMalformed && x.response != nil {
		if coding := x.response.Header.Get("Content-Encoding"); coding != "" && coding != "identity" {
			message = "the reply is compressed with " + coding + ", though llmload asked for no compression"
		}
	}
	x.Outcome, x.Class, x.Message = Failure, class, oneLine(secret.Redact(message, x.secrets()))
}

// giveUp ends a request through no fault of the server's.
func (x *exchange) giveUp(message string) {
	x.fail("", message)
	x.Outcome = Incomplete
}

// finish stops the clock, unless the read that ended the reply has.
func (x *exchange) finish() {
	x.deadlines.disarm()
	now := time.Now()
	if x.Duration == 0 {
		x.Duration = now.Sub(x.Start)
	}
	x.Untimed = x.Untimed || x.lane.engine.watchdog.frozeBetween(x.Start, now)
}

// accepted reports whether the server may have worked on the request, rather than refused it.
func (x *exchange) accepted() bool {
	return x.Status/100 == 2 || x.Status == 0 && x.dialing.connection().Conn != nil
}

func (x *exchange) close() {
	if x.response != nil {
		if x.Outcome == Success {
			x.readBriefly(maxTrailerBytes, trailerWait)
		}
		_ = x.response.Body.Close()
	}
	x.cancel(nil)
}
