package loadgen

import (
	"net/http"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

var classOfFault = map[wire.Fault]Class{
	wire.StreamError: ClassStreamError, wire.Truncated: ClassTruncated, wire.Empty: ClassEmpty,
	wire.Malformed: ClassMalformed, wire.TooLarge: ClassTooLarge,
}

// generate asks the server for a prompt's reply, and fills in the Result.
func (x *exchange) generate(prompt datasets.Prompt) wire.Reply {
	route, endpoints := x.job.route, x.job.replica.endpoints
	to := endpoints.Request
	if x.limits.Stream = route.flow.Streamed; !x.limits.Stream {
		to = endpoints.Unary
	}
	ready := x.prepare(http.MethodPost, to, route.header.Clone(), route.encoder.Append(nil, x.flow.model, prompt.Messages, prompt.MaxTokens))
	x.ScheduleDelay, x.Sequence = max(0, x.Start.Sub(x.planned)), int(x.lane.sent.Add(1)-1)
	x.Untimed = x.Start.Before(x.job.warmUntil)
	x.flow.recorder.Sent(x.ScheduleDelay)

	var reply wire.Reply
	if ready && x.start() {
		reader := route.target.dialect().NewReader(x.response.Header.Get("Content-Type"), x.limits.Stream, route.profile.needsAnswers())
		defer reader.Release()
		err := x.read(reader)
		reply = reader.Reply()
		x.judge(reply, err)
	}
	x.finish()
	return reply
}

// judge turns a reply, and the error that ended its body if one did, into the outcome.
func (x *exchange) judge(reply wire.Reply, err error) {
	x.Outputs, x.PromptTokens, x.CachedTokens = reply.Outputs, reply.PromptTokens, reply.CachedTokens
	x.OutputTokens, x.CountedByServer = reply.Outputs, reply.OutputTokens >= 0
	if x.CountedByServer {
		x.OutputTokens = reply.OutputTokens
	}
	x.FinishReason = oneLine(reply.FinishReason)
	switch {
	case err != nil && x.failOnInterruption():
	case reply.Fault != wire.None:
		x.fail(classOfFault[reply.Fault], reply.Message)
	default:
		x.Outcome = Success
		if x.TTFT > 0 && reply.Outputs >= 2 {
			tokens := x.OutputTokens - reply.HiddenTokens
			if tokens < 2 {
				tokens = reply.Outputs
			}
			x.TPOT = max(1, (x.LastOutput-x.TTFT)/time.Duration(tokens-1))
		}
	}
}
