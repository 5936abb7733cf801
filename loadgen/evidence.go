package loadgen

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets"
)

// Bounds on Evidence.
const (
	maxCommandBody  = 64 << 10
	maxShownHeaders = 40
)

// Evidence is what a request sent and got, for a person to read. It holds no secret, and its size is bounded.
type Evidence struct {
	// Prompt has a line of role and text for each message. Reply is the answer, or the body of a refusal.
	Prompt, Expected, Reply string
	// Withheld says that those three, and Body, are empty since they come of the user's own data.
	// See Options.ShowBodies.
	Withheld bool
	// ReplyHeader is nil if no reply began. ServerRequestID is the one that a provider's support asks for.
	ReplyHeader     map[string]string
	ServerRequestID string
	// Failed has the checks that the answer failed, by name.
	Failed map[string]datasets.Explanation
	// Command is a curl command that lacks only its body, and Needs what the user must do before it runs.
	// It is empty if nothing was sent.
	Command string
	Needs   []string
	// BodyBytes is 0 for a request without a body, such as a listing of the models. Body is empty if it is too long
	// for a command line. LongBody then gives it, at a cost for each byte, unless it is Withheld.
	BodyBytes int
	Body      string
	LongBody  func() string
}

// Curl repeats the request. It reads a body that is long or withheld from request.json.
func (e Evidence) Curl() string {
	switch {
	case e.BodyBytes == 0:
		return e.Command
	case e.Body == "":
		return e.Command + " --data-binary @request.json"
	}
	return e.Command + " --data-raw " + shellQuoted(e.Body)
}

// requestIDHeaders are in the order of their worth: a gateway may only echo llmload's X-Request-Id.
var requestIDHeaders = []string{
	"Request-Id", "Apim-Request-Id", "X-Amzn-Requestid", "X-Litellm-Call-Id", "X-Request-Id", "Cf-Ray",
}

func evidenceOf(via route, prompt *datasets.Prompt, body []byte, got *exchange, door *door) Evidence {
	door.guarding(&got.reply)
	limit := via.recipe.evidenceBytes
	var asked strings.Builder
	for _, message := range prompt.Messages {
		fmt.Fprintf(&asked, "%s: %s\n", message.Role, message.Text[:min(len(message.Text), 2*limit)])
	}
	line := curlFor(via, via.url(), via.header(nil, prompt.Session), via.recipe.limits.Whole)
	e := Evidence{
		Prompt:    door.body(asked.String(), limit),
		Expected:  door.body(prompt.Expected, limit),
		Reply:     door.body(got.said(), limit),
		Withheld:  door.private != nil,
		Command:   line.String(),
		Needs:     line.needs,
		BodyBytes: len(body),
	}
	if len(body) <= maxCommandBody {
		e.Body = door.requestBody(body)
	} else if !e.Withheld {
		e.LongBody = func() string { return door.requestBody(body) }
	}
	e.takeHeaders(got.response, door)
	return e
}

// evidenceOfListing is empty if the trouble came before a listing was sent, as with a key that can't be read.
func evidenceOfListing(via route, got *exchange, door *door) Evidence {
	if !got.listing {
		return Evidence{}
	}
	line := curlFor(via, got.address, via.listingHeader(nil), via.listingTimeout())
	e := Evidence{Command: line.String(), Needs: line.needs}
	// The server has had the user's own data before, and this door does not know it.
	if !via.recipe.private {
		e.Reply = door.body(got.said(), via.recipe.evidenceBytes)
		e.takeHeaders(got.response, door)
	}
	return e
}

func (e *Evidence) takeHeaders(response *http.Response, door *door) {
	if response == nil {
		return
	}
	header := response.Header
	e.ReplyHeader = make(map[string]string)
	for _, name := range slices.Sorted(maps.Keys(header))[:min(len(header), maxShownHeaders)] {
		if name, value := door.header(name, strings.Join(header[name], ", ")); name != "" {
			e.ReplyHeader[name] = value
		}
	}
	for _, name := range requestIDHeaders {
		if id := header.Get(name); id != "" {
			_, e.ServerRequestID = door.header(name, id)
			break
		}
	}
}

// said is all that the reply held.
func (e *exchange) said() string {
	reply := &e.reply
	var said strings.Builder
	said.WriteString(cmp.Or(reply.Answer, string(e.refusal)))
	for _, call := range reply.Calls {
		fmt.Fprintf(&said, "\ncall: %s %s", call.Name, call.Arguments)
	}
	for _, position := range reply.Logprobs[:min(1, len(reply.Logprobs))] {
		said.WriteString("\nlog-probabilities:")
		likelier := func(a, b string) int { return cmp.Compare(position[b], position[a]) }
		for _, token := range slices.SortedFunc(maps.Keys(position), likelier) {
			fmt.Fprintf(&said, " %q %.3f", token, position[token])
		}
	}
	return said.String()
}
