package loadgen

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/secret"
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
	// Command is a curl command that lacks only its body, and reads secrets from variables.
	// Body is empty if it is too long to keep.
	Command, Body string
}

// Curl repeats the request. Without a Body, it reads one from request.json.
func (e Evidence) Curl() string {
	if e.Command == "" {
		return ""
	}
	if e.Body == "" {
		return e.Command + " --data-binary @request.json"
	}
	return e.Command + " --data-raw " + shellQuoted(e.Body)
}

func shellQuoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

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
	e := Evidence{
		Prompt:   door.body(asked.String(), limit),
		Expected: door.body(prompt.Expected, limit),
		Reply:    door.body(got.said(), limit),
		Withheld: door.private != nil,
		Command:  via.command(prompt.Session),
		Body:     door.requestBody(body),
	}
	if got.response == nil {
		return e
	}
	header := got.response.Header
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
	return e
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

var notInAName = regexp.MustCompile(`\W`)

func (r route) command(session string) string {
	to := r.recipe.target
	words := []string{"curl --no-buffer --include", shellQuoted(secret.SafeURL(r.url().String()))}
	add := func(name, value, variable string) {
		word := shellQuoted(name + ": " + value)
		if variable != "" {
			word += `"$` + variable + `"`
		}
		words = append(words, "-H", word)
	}
	header := r.header(nil, session)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		add(name, header.Get(name), "")
	}
	if key := r.key(); key.Value+key.File != "" {
		add(key.Header, key.Prefix, "LLMLOAD_API_KEY")
	}
	if to.HTTP.Authorizes() || r.replica.endpoints.Request.User != nil {
		add("Authorization", "", "AUTHORIZATION")
	}
	own, host, _ := to.HTTP.WithoutHost()
	if host != "" {
		add("Host", host, "")
	}
	if own.HTTPHeaders != nil {
		for _, name := range slices.Sorted(maps.Keys(own.HTTPHeaders.Headers)) {
			add(name, "", "HEADER_"+notInAName.ReplaceAllString(strings.ToUpper(name), "_"))
		}
	}
	return strings.Join(words, " ")
}
