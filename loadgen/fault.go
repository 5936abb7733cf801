package loadgen

import (
	"net/http"
	"strings"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// ownTrouble is the class of what is llmload's own doing, and so Incomplete.
const ownTrouble = Class(transport.Own)

var classOfFault = map[wire.Fault]Class{
	wire.StreamError: ClassStreamError,
	wire.Truncated:   ClassTruncated,
	wire.Empty:       ClassEmpty,
	wire.Malformed:   ClassMalformed,
	wire.TooLarge:    ClassTooLarge,
	wire.Account:     ClassAuth,
	wire.Starved:     ownTrouble,
}

// fault is what went wrong with a request. Its message has been through the door.
type fault struct {
	class   Class
	message string
}

// faultOf finds the first thing that went wrong, and puts it into words.
func faultOf(asked *question, got *exchange, around circumstances, openDoor func() *door) (f fault, faulty bool) {
	switch {
	case got.broken != nil:
		f = faultOnTheWay(got, openDoor())
	case !got.accepted():
		f = faultOfStatus(asked, got, openDoor())
	case got.reply.Finish == wire.Filtered && around.filteredInARow+1 >= filteredStreak:
		f = faultOfFilter(&got.reply, openDoor().guarding(&got.reply))
	case got.reply.Fault != wire.None:
		f = faultOfReply(got, openDoor().guarding(&got.reply))
	default:
		return f, false
	}
	if got.listing {
		f.message = "listing the models: " + f.message
	}
	return f, true
}

// faultOnTheWay has llmload's own words, or those of the HTTP client, which has a server's bytes only in quotes.
func faultOnTheWay(got *exchange, door *door) fault {
	message := got.broken.Message
	if door.private != nil && got.response == nil {
		message = secret.WithoutQuotes(message)
	}
	return fault{class: Class(got.broken.Kind), message: door.line(message)}
}

func faultOfStatus(asked *question, got *exchange, door *door) fault {
	message := door.statusLine(got.response)
	if reason := got.origin.DropReason; reason != "" {
		message += " (" + door.quote(reason, reason) + ")"
	}
	if location, err := got.response.Location(); err == nil {
		message += ": redirected to " + door.name(location.String())
	} else if said := wire.ErrorMessage(got.refusal); said != "" {
		message += ": " + door.quote(said, wire.ErrorCodes(got.refusal)...)
	}
	if got.status() == http.StatusRequestTimeout && got.frozen {
		return fault{class: ownTrouble, message: door.line("llmload was frozen while it sent the request: " + message)}
	}
	f := fault{class: classOfStatus(got.status(), got.refusal), message: door.line(message)}
	if got.status() == http.StatusUnauthorized {
		f.message += asked.keyHint
	}
	return f
}

func faultOfFilter(reply *wire.Reply, door *door) fault {
	reason := door.quote(reply.FinishReason, reply.FinishReason)
	message := "a content filter ends one reply after another; finish reason: " + reason
	return fault{class: ClassFiltered, message: door.line(message)}
}

func faultOfReply(got *exchange, door *door) fault {
	reply, coding := &got.reply, got.response.Header.Get("Content-Encoding")
	if reply.Fault == wire.Malformed && coding != "" && coding != "identity" {
		message := "the reply is compressed with " + door.name(coding) + ", though llmload asked for no compression"
		return fault{class: ClassMalformed, message: door.line(message)}
	}
	quote := door.quote(strings.TrimPrefix(reply.Message, reply.Own), reply.Codes...)
	return fault{class: classOfFault[reply.Fault], message: door.line(reply.Own + quote)}
}

func classOfStatus(status int, body []byte) Class {
	switch {
	case status >= http.StatusInternalServerError, wire.HasNoBackend(body):
		return ClassServerError
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && wire.CouldNotCheckKey(body):
		return ClassServerError
	case status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden:
		return ClassAuth
	case wire.BlamesAccount(body):
		return ClassAuth
	case status == http.StatusTooManyRequests:
		return ClassRateLimited
	}
	return ClassClientError
}
