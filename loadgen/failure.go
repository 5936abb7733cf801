package loadgen

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/text"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file puts a failure into words that are fit to leave the engine.

const maxMessageBytes, minQuoteBytes = 400, 12

func (r *request) failOnStatus(refusal *http.Response) {
	r.replica.noteRefusal(refusal)
	body, message := r.call.ReadRefusal(), refusal.Status
	r.refusal = string(body)
	if location, err := refusal.Location(); err == nil {
		message += ": redirected to " + location.String()
	} else if said := wire.ErrorMessage([]byte(secret.Redact(string(body), r.secrets()))); said != "" {
		message += ": " + said
	}
	if r.Status == http.StatusRequestTimeout && r.watchdog.FrozeBetween(r.Start, time.Now()) {
		r.fail(ownTrouble, "llmload was frozen while it sent the request: "+message)
	} else {
		r.fail(classOfStatus(r.Status, body), message)
	}
	if to := r.spec.target; r.Status == http.StatusUnauthorized && to.API == "anthropic" && to.APIKeyHeader == "" {
		r.Message += "; for a server that reads only a Bearer token, as vLLM does, set api_key_header: Authorization"
	}
}

func (r *request) failOnFilter(reply *wire.Reply) {
	r.fail(ClassFiltered, "a content filter ends one reply after another; finish reason: "+reply.FinishReason)
}

func (r *request) failOnReply(reply *wire.Reply) {
	coding := r.call.Response.Header.Get("Content-Encoding")
	if reply.Fault == wire.Malformed && coding != "" && coding != "identity" {
		r.fail(ClassMalformed, "the reply is compressed with "+coding+", though llmload asked for no compression")
		return
	}
	r.fail(classOfFault[reply.Fault], reply.Message)
}

func (r *request) fail(class Class, message string) {
	r.Outcome, r.Class, r.Message = Failure, class, r.shown(message)
	for _, turn := range r.prompt.Messages {
		// A server may quote the prompt in its refusal.
		if r.isPrivate() && len(turn.Text) >= minQuoteBytes {
			r.Message = secret.Redact(r.Message, []string{turn.Text[:min(len(turn.Text), maxMessageBytes)]})
		}
	}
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

// shown makes a server's words fit to leave the engine.
func (r *request) shown(words string) string {
	return text.OneLine(secret.Scrub(words, r.secrets()...), maxMessageBytes)
}

func (r *request) secrets() []string {
	if r.call == nil {
		return nil
	}
	secrets := append(r.spec.target.client.Secrets(r.call.Sent, r.replica.keyFor(r.spec.target).Header), r.spec.profile.secrets...)
	if r.call.Response != nil {
		for _, cookie := range r.call.Response.Cookies() {
			secrets = append(secrets, cookie.Value)
		}
	}
	return secrets
}
