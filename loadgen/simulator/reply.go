package simulator

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	finishStop   = "stop"
	finishLength = "length"
	deadEngine   = "The engine core has died. See the server's log for the cause."
)

// api is what differs between chat and completions. Each pair of strings goes around the text.
type api struct {
	chat                          bool
	idPrefix, object, chunkObject string
	defaultMaxTokens              int
	whole, chunk                  [2]string
}

var (
	chatAPI = api{
		chat:             true,
		idPrefix:         "chatcmpl-",
		object:           "chat.completion",
		chunkObject:      "chat.completion.chunk",
		defaultMaxTokens: 256,
		whole:            [2]string{`"message":{"role":"assistant","content":`, `,"refusal":null,"tool_calls":[]}`},
		chunk:            [2]string{`"delta":{"content":`, `}`},
	}
	completionsAPI = api{
		idPrefix: "cmpl-", object: "text_completion", chunkObject: "text_completion", defaultMaxTokens: 16,
		whole: [2]string{`"text":`, ``},
		chunk: [2]string{`"text":`, ``},
	}
)

type usage struct {
	prompt, cached, output int
	// queued runs from the arrival to the admission, and prefill from there to the first token.
	queued, prefill time.Duration
}

// appendTimings adds what vLLM does under --enable-per-request-metrics.
func (u usage) appendTimings(out []byte) []byte {
	return fmt.Appendf(out, `,"metrics":{"queue_time_ms":%.3f,"time_to_first_token_ms":%.3f}`,
		u.queued.Seconds()*1e3, u.prefill.Seconds()*1e3)
}

func (u usage) appendTo(out []byte) []byte {
	out = fmt.Appendf(out, `"usage":{"prompt_tokens":%d,"total_tokens":%d,"completion_tokens":%d`,
		u.prompt, u.prompt+u.output, u.output)
	if u.cached > 0 {
		out = fmt.Appendf(out, `,"prompt_tokens_details":{"cached_tokens":%d}`, u.cached)
	}
	return append(out, '}')
}

// reply writes one answer. A failed write needs no handling: it cancels the request's context.
type reply interface {
	// shape comes before any token. If function is set, they are its arguments. logprobs go with the first.
	shape(function, logprobs string)
	// token adds text. Only the last has a finish reason.
	token(text []byte, finishReason string)
	// flush sends what can be sent so far.
	flush()
	end(usage)
	// fail ends the reply as vLLM does when its engine dies.
	fail()
}

func newReply(w http.ResponseWriter, api *api, req *request, id uint64) reply {
	head := func(object string) string {
		return fmt.Sprintf(`{"id":"%s%032x","object":"%s","created":%d,"model":%s,"choices":[`,
			api.idPrefix, id, object, time.Now().Unix(), appendQuoted(nil, req.Model))
	}
	if !req.Stream {
		return &wholeReply{w: w, api: api, head: head(api.object)}
	}
	w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
	w.WriteHeader(http.StatusOK)
	return &streamedReply{
		w: w, control: http.NewResponseController(w), api: api, head: "data: " + head(api.chunkObject),
		owesRole: api.chat, owesUsage: req.StreamOptions != nil && req.StreamOptions.IncludeUsage,
	}
}

// form is what shape has said.
type form struct{ function, logprobs string }

func (f *form) shape(function, logprobs string) { *f = form{function, logprobs} }

// appendChoice adds the only element of a list of choices, and closes the list. A call goes in holder.
func (f *form) appendChoice(out []byte, around [2]string, holder, text, finishReason string) []byte {
	if f.function != "" {
		const opening = `"%s":{"tool_calls":[{"index":0,"id":"call-0","type":"function",` +
			`"function":{"name":%s,"arguments":`
		around = [2]string{fmt.Sprintf(opening, holder, appendQuoted(nil, f.function)), "}}]}"}
		finishReason = strings.Replace(finishReason, finishStop, "tool_calls", 1)
	}
	out = append(append(out, `{"index":0,`...), around[0]...)
	out = append(appendQuoted(out, text), around[1]...)
	out = append(append(append(out, `,"logprobs":`...), cmp.Or(f.logprobs, "null")...), `,"finish_reason":`...)
	if f.logprobs = ""; finishReason == "" {
		return append(out, "null}]"...)
	}
	return append(appendQuoted(out, finishReason), "}]"...)
}

type streamedReply struct {
	form
	w                   http.ResponseWriter
	control             *http.ResponseController
	api                 *api
	head                string
	owesRole, owesUsage bool
	buffer              []byte
}

func (r *streamedReply) token(text []byte, finishReason string) {
	out := r.buffer[:0]
	if r.owesRole {
		r.owesRole = false
		around := [2]string{`"delta":{"role":"assistant","content":`, `}`}
		out = new(form).appendChoice(append(out, r.head...), around, "", "", "")
		out = append(out, "}\n\n"...)
	}
	out = r.appendChoice(append(out, r.head...), r.api.chunk, "delta", string(text), finishReason)
	r.write(append(out, "}\n\n"...))
}

func (r *streamedReply) flush() { _ = r.control.Flush() }

func (r *streamedReply) end(counts usage) {
	out := r.buffer[:0]
	if r.owesUsage {
		out = append(append(out, r.head...), "],"...)
		out = append(counts.appendTimings(counts.appendTo(out)), "}\n\n"...)
	}
	r.write(append(out, "data: [DONE]\n\n"...))
}

func (r *streamedReply) fail() {
	r.write([]byte("data: " + badRequest(deadEngine).body() + "\n\ndata: [DONE]\n\n"))
}

func (r *streamedReply) write(events []byte) {
	r.buffer = events
	_, _ = r.w.Write(events)
}

type wholeReply struct {
	form
	w                  http.ResponseWriter
	api                *api
	head, finishReason string
	text               []byte
}

func (r *wholeReply) token(text []byte, finishReason string) {
	r.text = append(r.text, text...)
	r.finishReason = finishReason
}

func (r *wholeReply) flush() {}

func (r *wholeReply) end(counts usage) {
	out := r.appendChoice([]byte(r.head), r.api.whole, "message", string(r.text), r.finishReason)
	out = append(counts.appendTo(append(out, ',')), '}')
	r.w.Header().Set("Content-Type", "application/json")
	r.w.Header().Set("Content-Length", strconv.Itoa(len(out)))
	_, _ = r.w.Write(out)
}

func (r *wholeReply) fail() { refusal{http.StatusInternalServerError, deadEngine}.write(r.w) }

// cut drops the connection in the middle of a body. Where it cannot be taken over, as with HTTP/2,
// the body just ends early.
func cut(w http.ResponseWriter) {
	control := http.NewResponseController(w)
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"id":`))
	}
	_ = control.Flush()
	if connection, _, err := control.Hijack(); err == nil {
		_ = connection.Close()
	}
}

// appendQuoted adds a JSON string, without the allocations of encoding/json.
func appendQuoted(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		} else {
			out = append(out, c)
		}
	}
	return append(out, '"')
}
