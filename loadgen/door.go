package loadgen

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/internal/text"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file is the one way out of the engine for text that a server sent, or that was sent to it. A Result and
// its Evidence hold only what has come through here, so no observer has anything to hide.

const (
	maxMessageBytes     = 400
	maxExplanationBytes = 2 << 10
)

// withheldWords stands for a server's free text.
const withheldWords = secret.Withheld + " (it may quote your own data; see --web.show-bodies)"

// topics are phrases of the usual errors. To say which of them a withheld message has gives nothing away.
var topics = []string{
	"context length", "context size", "context window", "too long", "too large", "max_tokens",
	"max_completion_tokens", "stream_options", "chat template", "logprobs", "does not support", "not supported",
	"not found", "does not exist", "invalid model", "loading model", "api key", "rate limit", "quota", "budget",
	"guardrail", "content policy", "out of memory", "overloaded", "timed out", "connection error", "failed to parse",
}

// knownHeaders start the names of the headers whose meaning is known, in lower case.
var knownHeaders = []string{
	"content-type", "content-length", "content-encoding", "cache-control", "connection", "keep-alive", "date",
	"server", "via", "retry-after", "x-ratelimit-", "anthropic-ratelimit-", "x-envoy-upstream-service-time",
	"x-litellm-model-id", "x-litellm-attempted-", "x-litellm-version", "x-litellm-overhead-",
	"x-smg-error-code", "x-llm-d-request-dropped-reason",
}

// door makes the text of one request fit to leave. It always removes secrets.
type door struct {
	secrets secret.Set
	// private is made of texts, the user's own data in the request. It is nil if there is none, or it may be shown.
	private *secret.Private
	texts   []string
}

// newDoor has a cost, which a plain success should not pay. A listing of the models has an empty prompt.
// sent is nil if nothing was, and response if no reply began.
func newDoor(via route, prompt *datasets.Prompt, sent *http.Request, response *http.Response) *door {
	extra := via.recipe.profile.extra
	d := new(door)
	if via.recipe.private && len(prompt.Messages) > 0 {
		d.texts = append(slices.Clone(extra.Prose), prompt.Expected, string(prompt.Tools))
		for _, message := range prompt.Messages {
			d.texts = append(d.texts, message.Text)
		}
		d.private = new(secret.NewPrivate(d.texts...))
	}
	if sent == nil {
		return d
	}
	d.secrets.Add(via.recipe.target.client.Secrets(sent, via.key().Header)...)
	d.secrets.Add(slices.Concat(extra.Secrets, extra.Words)...)
	if response != nil {
		for _, cookie := range response.Cookies() {
			d.secrets.Add(cookie.Value)
		}
	}
	return d
}

// guarding makes the reply to a private prompt private too, and returns d.
func (d *door) guarding(reply *wire.Reply) *door {
	if d.private != nil {
		d.private = new(secret.NewPrivate(append(d.texts, reply.Answer, reply.Reasoning)...))
	}
	return d
}

// hasOwnPrompts is false for generated prompts, and for a public dataset that is sent as it was published.
func (p *profile) hasOwnPrompts() bool {
	isPublic := p.Dataset.Name != "" && p.Dataset.Path == "" && p.Dataset.Instruction == ""
	return p.dataset.Len() > 0 && !isPublic
}

// shownName makes a name that a server gave, such as a model's or a finish reason, fit to leave the engine.
func shownName(name, askedModel string, openDoor func() *door) string {
	if name == "" || name == askedModel {
		return name
	}
	return openDoor().name(name)
}

// line is for llmload's own words, and for those that the other methods have passed.
func (d *door) line(words string) string {
	// The search has a cost for each byte, and a secret may lie across the limit.
	words = words[:min(len(words), 4*maxMessageBytes)]
	return text.OneLine(d.secrets.Scrub(words), maxMessageBytes)
}

func (d *door) name(name string) string {
	if name = d.line(name); d.private != nil && !d.private.AllowsName(name) {
		return secret.Withheld
	}
	return name
}

// statusLine has the standard phrase for private data, since a server may choose any.
func (d *door) statusLine(response *http.Response) string {
	if d.private == nil {
		return response.Status
	}
	return strings.TrimSpace(strconv.Itoa(response.StatusCode) + " " + http.StatusText(response.StatusCode))
}

// quote is for a server's free text. No search could find every excerpt of private data in that, so it
// then gives way to the codes that came with it, and to its topics.
func (d *door) quote(words string, codes ...string) string {
	if d.private == nil || words == "" {
		return words
	}
	var kept []string
	for _, code := range codes {
		if d.private.AllowsCode(code) && !slices.Contains(kept, code) {
			kept = append(kept, code)
		}
	}
	if slices.Contains(kept, words) {
		return words
	}
	words = strings.ToLower(words)
	for _, topic := range topics {
		if strings.Contains(words, topic) && !d.private.Has(topic) {
			kept = append(kept, "mentions "+topic)
		}
	}
	if len(kept) == 0 {
		return withheldWords
	}
	return strings.Join(kept, ", ") + ": " + withheldWords
}

// header returns no name for a header that can't be shown at all.
func (d *door) header(name, value string) (shownName, shownValue string) {
	switch {
	case d.private != nil && !d.private.AllowsCode(name):
		return "", ""
	case secret.IsHeader(name):
		return d.line(name), secret.Hidden
	case d.private != nil && (!isKnownHeader(name) || !d.private.AllowsValue(value)):
		return d.line(name), secret.Withheld
	}
	return d.line(name), d.line(value)
}

func isKnownHeader(name string) bool {
	starts := func(known string) bool { return strings.HasPrefix(strings.ToLower(name), known) }
	return slices.Contains(requestIDHeaders, name) || slices.ContainsFunc(knownHeaders, starts)
}

// body is for a prompt or a reply, of which it keeps at most limit bytes.
func (d *door) body(words string, limit int) string {
	if d.private != nil {
		return ""
	}
	// A secret may lie across the limit.
	words = d.secrets.Scrub(words[:min(len(words), 2*limit)])
	if len(words) > limit {
		words = words[:limit] + "…"
	}
	return strings.Clone(strings.ToValidUTF8(words, "?"))
}

// explanation keeps only llmload's own words of one about private data.
func (d *door) explanation(e datasets.Explanation) datasets.Explanation {
	return datasets.Explanation{
		Why:      e.Why,
		Expected: d.body(e.Expected, maxExplanationBytes),
		Found:    d.body(e.Found, maxExplanationBytes),
	}
}

// requestBody changes only the secrets, so that it can be sent again.
func (d *door) requestBody(body []byte) string {
	if d.private != nil {
		return ""
	}
	return d.secrets.Redact(string(body))
}
