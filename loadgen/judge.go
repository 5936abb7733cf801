package loadgen

import (
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file alone gives a request its outcome. It reads no clock and changes nothing.

// filteredStreak is how many filtered replies in a row show that the prompts are not the cause.
const filteredStreak = 3

// circumstances are what the engine knows, at a request's end, beside its reply.
type circumstances struct {
	paused, asleep bool
	// stampSeen says that an earlier reply had the same id and time.
	stampSeen bool
	// filteredInARow counts the replies just before that a content filter ended.
	filteredInARow int
	// servedBy is fit to show.
	servedBy identity
}

// judge says what became of a request. Opening the door has a cost, which a plain success does not pay.
func judge(asked *question, got *exchange, around circumstances, openDoor func() *door) Result {
	result := measure(asked, got, openDoor)
	result.ServedModel, result.SystemFingerprint = around.servedBy.model, around.servedBy.fingerprint
	cached := got.saysCached()
	result.Untimed = asked.warmingUp || got.frozen || cached || got.origin.spare

	fault, faulty := faultOf(asked, got, around, openDoor)
	switch {
	case faulty:
		return blame(result, fault, around)
	case cached || around.stampSeen:
		result.Outcome, result.Replayed, result.Untimed = Incomplete, true, true
		result.Message = "the reply came from a gateway's cache, and says nothing of the engine"
	default:
		result.Outcome, result.TPOT = Success, got.tpot
		result.Remarks = remarksOn(asked, got, result.Untimed)
		result.Phases = phasesOf(got)
	}
	return result
}

// blame holds a fault against the server, unless it is llmload's or was to be expected.
func blame(result Result, f fault, around circumstances) Result {
	result.Outcome, result.Class, result.Message = Failure, f.class, f.message
	switch {
	case f.class == ownTrouble:
		result.Outcome = Incomplete
	case around.paused:
		result.excuse("the target was paused meanwhile")
	case around.asleep:
		result.excuse("the engine was put to sleep meanwhile")
	}
	return result
}

// judgeRefusal is the last word on a refusal, once later requests have shown its cause, or no more will come.
func judgeRefusal(result Result, cause learn.Extras, abandoned bool) Result {
	switch {
	case cause != 0:
		result.Refused, result.Unsettled = cause.String(), true
		result.excuse("the server does not take " + cause.String() + ", so llmload does without")
	case abandoned:
		result.excuse("sending stopped before llmload had found what the server does not take")
	}
	return result
}

// excuse makes a Failure no longer the server's.
func (r *Result) excuse(why string) {
	r.Outcome, r.Class, r.Message = Incomplete, "", why+": "+r.Message
}

// measure fills in what holds whatever the outcome.
func measure(asked *question, got *exchange, openDoor func() *door) Result {
	result := Result{
		RequestID:             got.requestID,
		TraceID:               got.traceID,
		Sequence:              asked.sequence,
		URL:                   got.url,
		Status:                got.status(),
		Backend:               got.origin.Backend,
		PrefillWorker:         got.origin.prefillWorker,
		Without:               asked.without,
		Start:                 got.start,
		ScheduleDelay:         asked.delay + got.held,
		DNS:                   got.dns,
		Connect:               got.connect,
		TLS:                   got.tls,
		Headers:               got.headers,
		TTFT:                  got.ttft,
		FirstAnswer:           got.firstAnswer,
		LastOutput:            got.lastOutput,
		Duration:              got.duration,
		Lost:                  got.lost,
		LostByTTFT:            got.lostByTTFT,
		PromptTokens:          -1,
		CachedTokens:          -1,
		EstimatedPromptTokens: asked.estimatedTokens,
	}
	if redirected := got.response != nil && got.sent.Response != nil; redirected {
		result.URL = openDoor().name(got.sent.URL.String())
	}
	if reply := &got.reply; got.accepted() && !got.listing {
		result.PromptTokens, result.CachedTokens = reply.PromptTokens, reply.CachedTokens
		result.Outputs, result.OutputTokens = reply.Outputs, reply.Outputs
		if reply.OutputTokens >= 0 {
			result.OutputTokens, result.CountedByServer = reply.OutputTokens, true
		}
		result.Finish, result.FinishReason = finishOf(reply), reply.FinishReason
		if reply.Finish == wire.UnknownFinish || reply.Finish == wire.GaveUp {
			result.FinishReason = shownName(reply.FinishReason, asked.model, openDoor)
		}
	}
	prompt, output := tokensUsed(&result, got)
	result.Cost = asked.tariff.cost(float64(prompt), float64(output))[admit.Money]
	return result
}

// mayBeBilled is false for a request that the server refused, or never got.
func (e *exchange) mayBeBilled() bool {
	return !e.listing && (e.accepted() || e.response == nil && e.connected)
}

// tokensUsed goes by the server's counts as far as it gave them.
func tokensUsed(result *Result, got *exchange) (prompt, output int) {
	switch {
	case !got.mayBeBilled():
		return 0, 0
	case result.PromptTokens >= 0:
		return result.PromptTokens, result.OutputTokens
	}
	prompt = result.EstimatedPromptTokens
	return prompt, max(result.OutputTokens, got.reply.TotalTokens-prompt)
}
