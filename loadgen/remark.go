package loadgen

import (
	"strings"

	"github.com/llmload/llmload/loadgen/internal/wire"
)

// Remark is something odd about a Success, which bears on what its figures mean.
type Remark string

// The remarks, which Remark.Explain defines.
const (
	RemarkBuffered      Remark = "buffered"
	RemarkShort         Remark = "short"
	RemarkStoppedEarly  Remark = "stopped_early"
	RemarkOvercounted   Remark = "overcounted"
	RemarkFiltered      Remark = "filtered"
	RemarkUnknownFinish Remark = "unknown_finish"
	RemarkNoLogprobs    Remark = "no_logprobs"
	RemarkRetried       Remark = "retried"
	RemarkFallback      Remark = "fallback"
)

var explanations = map[Remark]string{
	RemarkBuffered: "the stream was buffered on its way, so TTFT is too high and TPOT may be absent; " +
		"turn off the proxy's buffering and compression (in nginx, proxy_buffering off)",
	RemarkShort: "the reply says that it reached its cap, and has under half of those tokens",
	RemarkStoppedEarly: "the reply stopped short of its cap in spite of ignore_eos, " +
		"so the load is lighter than was asked for",
	RemarkOvercounted: "the server counts more tokens than the cap and the text have room for, " +
		"so TPOT goes by the outputs",
	RemarkFiltered:      "a content filter ended the reply, so no SLO judges it",
	RemarkUnknownFinish: "llmload does not know the finish reason, and takes it for a normal end",
	RemarkNoLogprobs:    "the server gives no log-probabilities, so its fingerprint cannot be judged",
	RemarkRetried:       "the gateway had to try again, so one of its backends may be failing",
	RemarkFallback:      "another model answered in this one's place, so the timings are left out",
}

// Remarks lists every Remark.
func Remarks() []Remark {
	return []Remark{
		RemarkBuffered, RemarkShort, RemarkStoppedEarly, RemarkOvercounted, RemarkFiltered, RemarkUnknownFinish,
		RemarkNoLogprobs, RemarkRetried, RemarkFallback,
	}
}

// Explain says what the remark means, in a clause.
func (r Remark) Explain() string { return explanations[r] }

// remarksOn is for a success.
func remarksOn(asked *question, got *exchange, untimed bool) (remarks []Remark) {
	note := func(remark Remark, applies bool) {
		if applies {
			remarks = append(remarks, remark)
		}
	}
	reply := &got.reply
	cameAtOnce := !reply.Streamed || got.heldBack && got.lost == 0
	stopped := reply.Finish == wire.Stopped || reply.OutputTokens >= 0
	stoppedEarly := stopped && 10*max(reply.OutputTokens, reply.Outputs) < 9*asked.bindingCap
	note(RemarkFallback, got.origin.spare)
	note(RemarkRetried, got.origin.Retried)
	note(RemarkBuffered, asked.expected.Stream && !untimed && cameAtOnce)
	note(RemarkShort, reply.Short && !stoppedEarly)
	note(RemarkStoppedEarly, stoppedEarly)
	note(RemarkOvercounted, reply.Overcounted)
	note(RemarkFiltered, reply.Finish == wire.Filtered)
	note(RemarkUnknownFinish, reply.Finish == wire.UnknownFinish)
	note(RemarkNoLogprobs, asked.wantsLogprobs && len(reply.Logprobs) == 0)
	return remarks
}

func finishOf(reply *wire.Reply) string {
	switch reply.Finish {
	case wire.NoFinish:
		return ""
	case wire.Capped:
		return "length"
	case wire.Filtered:
		return "content_filter"
	case wire.Stopped:
		if len(reply.Calls) > 0 || strings.Contains(strings.ToLower(reply.FinishReason), "tool") {
			return "tool_calls"
		}
		return "stop"
	default:
		return "other"
	}
}
