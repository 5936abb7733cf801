package loadgen

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file puts a failure into words.

func (r *request) failOnStatus(refusal *http.Response) {
	r.replica.noteRefusal(refusal)
	body, door := r.call.ReadRefusal(), r.door(nil)
	r.refusal = string(body)
	message := door.statusLine(refusal)
	if location, err := refusal.Location(); err == nil {
		message += ": redirected to " + door.name(location.String())
	} else if said := wire.ErrorMessage(body); said != "" {
		message += ": " + door.quote(said, wire.ErrorCodes(body)...)
	}
	if r.Status == http.StatusRequestTimeout && r.watchdog.FrozeBetween(r.Start, time.Now()) {
		r.failThrough(door, ownTrouble, "llmload was frozen while it sent the request: "+message)
	} else {
		r.failThrough(door, classOfStatus(r.Status, body), message)
	}
	if to := r.spec.target; r.Status == http.StatusUnauthorized && to.API == "anthropic" && to.APIKeyHeader == "" {
		r.Message += "; for a server that reads only a Bearer token, as vLLM does, set api_key_header: Authorization"
	}
}

func (r *request) failOnFilter(reply *wire.Reply) {
	door := r.door(reply)
	reason := door.quote(reply.FinishReason, reply.FinishReason)
	r.failThrough(door, ClassFiltered, "a content filter ends one reply after another; finish reason: "+reason)
}

func (r *request) failOnReply(reply *wire.Reply) {
	door, coding := r.door(reply), r.call.Response.Header.Get("Content-Encoding")
	if reply.Fault == wire.Malformed && coding != "" && coding != "identity" {
		message := "the reply is compressed with " + door.name(coding) + ", though llmload asked for no compression"
		r.failThrough(door, ClassMalformed, message)
		return
	}
	quote := door.quote(strings.TrimPrefix(reply.Message, reply.Own), reply.Codes...)
	r.failThrough(door, classOfFault[reply.Fault], reply.Own+quote)
}

// fail takes llmload's own words, or those of the HTTP client, which has a server's bytes only in quotes.
func (r *request) fail(class Class, message string) {
	door := r.door(nil)
	if door.private != nil && r.call != nil && r.call.Failure != nil {
		message = secret.WithoutQuotes(message)
	}
	r.failThrough(door, class, message)
}

func (r *request) failThrough(door *door, class Class, message string) {
	r.Outcome, r.Class, r.Message = Failure, class, door.line(message)
	if class == ownTrouble {
		r.Outcome = Incomplete
	}
}

// failUnsent ends a request that could not get ready. A listing that failed stands for it.
func (r *request) failUnsent(err error) {
	if listing, ok := errors.AsType[*listingError](err); ok {
		listing := listing.Result
		listing.ScheduleDelay = r.ScheduleDelay
		r.Result = listing
	} else {
		failure, _ := errors.AsType[*transport.Failure](err)
		r.Start, r.URL = time.Now(), secret.SafeURL(r.replica.urlFor(r.spec).String())
		r.fail(Class(cmp.Or(failure, new(transport.Failure)).Kind), err.Error())
	}
	r.countSent()
	r.finish(nil, new(wire.Reply))
}
