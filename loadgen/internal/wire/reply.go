package wire

import (
	"bytes"
	"cmp"

	"github.com/llmload/llmload/datasets"
)

const (
	// leastTellingCap is the least cap within which a model could be expected to say something.
	leastTellingCap = 8
	// maxOpeningTokens may go to the marks that open the reasoning, for which its parser sends nothing.
	maxOpeningTokens = 3
)

// A Reply is the verdict on a body, and what it said of itself.
type Reply struct {
	Failure
	// Streamed says how the reply came, which may not be how it was asked for.
	Streamed bool
	// Outputs counts the events that held text; a reply that wasn't streamed is one.
	Outputs int
	// PromptTokens, CachedTokens and OutputTokens are the server's counts, or -1. OutputTokens is all
	// that was generated, reasoning included. TotalTokens is 0 unless the server gave one.
	PromptTokens, CachedTokens, OutputTokens, TotalTokens int
	FinishReason                                          string
	Finish                                                Finish
	// Capped says that the output stopped at its limit, or that Answer did.
	Capped bool
	// Short is a reply far below its cap, though it says that it reached it. Overcounted is one whose
	// count neither its cap nor its text has room for.
	Short, Overcounted bool
	// Answer is the text without its reasoning, if it was to be kept: valid UTF-8, of about 1 MiB at most.
	Answer string
	// Reasoning and Calls are kept with it. Logprobs, if they were asked for, are those of the first tokens.
	Reasoning string
	Calls     []datasets.Call
	Logprobs  []map[string]float64
	// Stamp is the reply's id and time, as the server gave them. It is empty if it gave neither.
	Stamp string
	// Model and SystemFingerprint are the server's words.
	Model, SystemFingerprint string
	// Phases are the server's own timings, if it gave any.
	Phases []Phase

	// believed is OutputTokens as far as that can be true, and reasoningTokens a part of it.
	believed, reasoningTokens int
	// summarised says that more reasoning was counted than shown.
	summarised bool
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
	case p.hollowVector:
		r.fail(Empty, "the embedding is all zeros")
	case !p.embedded && !p.opening.answered():
		r.concludeUnanswered()
	}
	r.done = true
}

// concludeUnanswered excuses only a reply that the cap cut off before it could answer, or that need not.
func (r *Reader) concludeUnanswered() {
	p := &r.parser
	generated, reasoning := r.generated()
	thought := r.kinds&reasoningText != 0 || len(p.opening.text) > 0
	switch capped := r.capped(); {
	case capped && (thought || r.outputs > 0 && r.asked.Cap < leastTellingCap):
	case thought && len(p.logprobs) > 0: // a fingerprint asks for no answer
	case p.meaning == Capped && r.asked.Cap > 0 && r.asked.Cap <= maxOpeningTokens:
	case capped && 2*reasoning > generated:
		r.fail(Starved, "the model spent its whole cap on reasoning that it does not show; raise dataset.output_tokens")
	case thought || reasoning > 0:
		r.failAsEmpty("the reply ended after its reasoning, with no answer")
	case r.outputs > 0:
		r.failAsEmpty("the reply is nothing but white space")
	default:
		r.failAsEmpty("the reply ended with no output")
	}
}

// capped also goes by the count, since some servers say "stop" or "completed" at the cap.
func (r *Reader) capped() bool {
	generated, _ := r.generated()
	return r.parser.meaning == Capped || r.asked.Cap > 0 && generated == r.asked.Cap
}

// Finished reports whether a finish reason has come.
func (r *Reader) Finished() bool { return r.parser.meaning != NoFinish }

// Reply may be called at any time. Until the Reader is Done, its Fault is Truncated.
func (r *Reader) Reply() Reply {
	p := &r.parser
	reply := Reply{
		Failure:           r.failure,
		Streamed:          p.streamed,
		Outputs:           r.outputs,
		PromptTokens:      cmp.Or(p.promptTokens, -1),
		CachedTokens:      -1,
		TotalTokens:       p.totalTokens,
		FinishReason:      oneLine(p.finishReason),
		Finish:            p.meaning,
		Calls:             p.finishedCalls(),
		Logprobs:          p.logprobs,
		Model:             p.model,
		SystemFingerprint: p.systemFingerprint,
		Phases:            p.phases,
		Capped:            r.capped() || max(len(p.answer), p.callBytes) > maxAnswerBytes,
		Stamp:             p.id + p.created,
	}
	reply.Reasoning, reply.Answer = cutThinking(keptText(p.answer))
	reply.Reasoning += keptText(p.reasoning)
	if !r.done {
		reply.Failure = Failure{Fault: Truncated, Message: "the reply has not ended"}
	}
	if p.reportsCached && p.promptTokens > 0 {
		reply.CachedTokens = min(p.cachedTokens, p.promptTokens)
	}
	r.weighCounts(&reply)
	return reply
}

// weighCounts holds the server's count against the cap, and against the text that came.
func (r *Reader) weighCounts(reply *Reply) {
	generated, reasoning := r.generated()
	reply.OutputTokens, reply.believed, reply.reasoningTokens = cmp.Or(generated, -1), generated, reasoning
	if bytes.HasPrefix(r.parser.opening.text, []byte(thinkTag)) {
		reasoning, reply.reasoningTokens = 0, 0 // it came as a part of the answer
	}
	exceeds := func(tokens, room int) bool { return tokens > room+room/4+2 }

	shown, limit, atCap := generated-reasoning, r.asked.Cap, r.parser.meaning == Capped
	if r.kinds&reasoningText != 0 {
		reply.summarised = r.parser.summary || exceeds(generated, r.outputs) && r.bytes < leastBytesAToken*generated
	} else if limit > 0 && exceeds(shown, max(limit, r.outputs)) && (atCap || r.bytes < leastBytesAToken*shown) {
		reply.Overcounted, reply.believed = true, reasoning+r.outputs
	}
	// With no count, a token is a byte at the least.
	reply.Short = atCap && limit >= leastTellingCap && 2*max(r.outputs, cmp.Or(generated, r.bytes)) < limit
}
