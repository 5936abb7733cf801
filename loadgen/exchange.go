package loadgen

import (
	"cmp"
	"net/http"
	"net/url"
	"time"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// exchange is what came of a send: facts, with no verdict. Its text is as the server sent it.
type exchange struct {
	requestID, traceID string
	// url has no secret. listing says that it asked for the models, and not for a reply.
	url     string
	listing bool
	// address is the whole of a listing's url.
	address *url.URL
	// sent is nil if nothing was, and response if no reply began. Its body has been read.
	sent     *http.Request
	response *http.Response
	// connected says that the request may have reached the server.
	connected bool
	// broken is why no reply began, or what on this side or on the way cut it off.
	broken *transport.Failure
	// refusal is the body of a reply with a bad status, and reply what any other held.
	refusal []byte
	reply   wire.Reply
	origin  origin

	start             time.Time
	held              time.Duration
	dns, connect, tls time.Duration
	headers           time.Duration
	timing
	// lost is the time in which llmload may not have run, and frozen says that it is known not to have.
	lost   time.Duration
	frozen bool
}

// timing is that of a reply's body, from the start of its request.
type timing struct {
	ttft, firstAnswer, lastOutput, duration time.Duration
	lostByTTFT, tpot                        time.Duration
	// heldBack says that the outputs came at once.
	heldBack bool
}

// readHead also reads the body of a refusal.
func readHead(call *transport.Call) *exchange {
	got := &exchange{
		requestID: call.RequestID,
		traceID:   call.TraceID,
		url:       secret.SafeURL(call.URL.String()),
		sent:      call.Sent,
		response:  call.Response,
		connected: call.Connected(),
		broken:    call.Failure,
		start:     call.Start,
		held:      call.Held,
		dns:       call.DNS,
		connect:   call.Connect,
		tls:       call.TLS,
	}
	if got.response == nil {
		return got
	}
	got.headers = time.Since(got.start)
	if !got.accepted() {
		got.refusal = call.ReadRefusal()
	}
	return got
}

// stopClock sets the duration, unless the read that ended the reply has.
func (e *exchange) stopClock(call *transport.Call, watchdog *transport.Watchdog) {
	now := time.Now()
	e.duration = cmp.Or(e.duration, now.Sub(e.start))
	e.lost = call.Lost(now)
	e.frozen = e.frozen || watchdog.FrozeBetween(e.start, now)
}

// status is 0 if no reply began.
func (e *exchange) status() int {
	if e.response == nil {
		return 0
	}
	return e.response.StatusCode
}

func (e *exchange) accepted() bool { return e.status()/100 == 2 }

// saysCached reports whether the headers say that a gateway had stored the reply.
func (e *exchange) saysCached() bool { return e.accepted() && saysCached(e.response.Header) }
