package wire

import (
	"cmp"
	"strings"
)

// A Fault is why a reply with a good status is no success.
type Fault uint8

// The faults, which docs/metrics.md defines as error classes.
const (
	None Fault = iota
	StreamError
	Truncated
	Empty
	Malformed
	TooLarge
)

// A Reply is the verdict on a body, and what it said of itself.
type Reply struct {
	Fault Fault
	// Message explains a Fault in one line, in the server's words if it gave any. It may hold secrets.
	Message string
	// Streamed says how the reply came, which may not be how it was asked for.
	Streamed bool
	// Outputs counts the events that held text; a reply that wasn't streamed is one.
	Outputs int
	// PromptTokens, CachedTokens and OutputTokens are the server's counts, or -1.
	PromptTokens, CachedTokens, OutputTokens int
	// HiddenTokens is the part of OutputTokens that was reasoning and never sent.
	HiddenTokens int
	FinishReason string
	// Capped says that the output stopped at its limit, or that Answer did.
	Capped bool
	// Answer is the text without its reasoning, if it was to be kept: valid UTF-8, of about 1 MiB at most.
	Answer string
}

func (r *Reader) fail(fault Fault, message string) {
	if !r.done {
		r.done, r.fault, r.message = true, fault, cmp.Or(message, "the server gave no reason")
	}
}

func (r *Reader) failAsForeign(sample string) {
	r.fail(Malformed, "not a reply of the "+r.dialect.name+" API: "+cmp.Or(sample, "no text in it"))
}

// conclude judges a reply that is over.
func (r *Reader) conclude() {
	switch p := &r.parser; {
	case !p.recognised && (r.stray != "" && (r.clean || p.ended) || r.outputs > 0):
		r.failAsForeign(r.stray)
	case !p.ended && p.finishReason == "" && r.clean:
		r.fail(Truncated, "the reply ended with neither a finish reason nor an end mark")
	case !p.ended && p.finishReason == "":
		r.fail(Truncated, "the connection was cut before the reply's end")
	case r.outputs == 0 && !p.embedded && p.reasoningTokens == 0:
		r.fail(Empty, "the reply ended with no output; finish reason: "+cmp.Or(oneLine(p.finishReason), "none"))
	}
	r.done = true
}

// Reply may be called at any time. Until the Reader is Done, its Fault is Truncated.
func (r *Reader) Reply() Reply {
	p := &r.parser
	reply := Reply{
		Fault:        r.fault,
		Message:      r.message,
		Streamed:     p.streamed,
		Outputs:      r.outputs,
		PromptTokens: cmp.Or(p.promptTokens, -1),
		CachedTokens: -1,
		OutputTokens: cmp.Or(p.outputTokens, -1),
		HiddenTokens: r.hiddenTokens(),
		FinishReason: oneLine(p.finishReason),
		Capped:       isCap(p.finishReason) || len(p.answer) > maxAnswerBytes,
		Answer:       withoutThinking(strings.ToValidUTF8(string(p.answer[:min(len(p.answer), maxAnswerBytes)]), "\uFFFD")),
	}
	if !r.done {
		reply.Fault, reply.Message = Truncated, "the reply has not ended"
	}
	if p.reportsCached && p.promptTokens > 0 {
		reply.CachedTokens = min(p.cachedTokens, p.promptTokens)
	}
	return reply
}

// hiddenTokens always leaves a token for each output.
func (r *Reader) hiddenTokens() int {
	reasoning, total := r.parser.reasoningTokens, r.parser.outputTokens
	// Reasoning that exceeds the total was evidently counted apart from it.
	if r.kinds&reasoningText != 0 || reasoning >= total && r.outputs > 0 {
		return 0
	}
	return max(0, min(reasoning, total-r.outputs))
}

func isCap(finishReason string) bool {
	switch finishReason {
	case "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded":
		return true
	}
	return false
}

// withoutThinking drops the reasoning that a server with no reasoning parser leaves in the text.
func withoutThinking(text string) string {
	thought, ok := strings.CutPrefix(strings.TrimLeft(text, " \t\r\n"), "<think>")
	if !ok {
		return text
	}
	_, answer, _ := strings.Cut(thought, "</think>")
	return strings.TrimLeft(answer, " \t\r\n")
}
