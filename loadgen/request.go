package loadgen

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file is the life of one request, from top to bottom.

// filteredStreak is how many filtered replies in a row show that the prompts are not the cause.
const filteredStreak = 3

// request is a send that was planned, and has passed its gate.
type request struct {
	Result
	*flow
	// flowOf moves it to the flow of the model that the server lists.
	flowOf func(held *flow, model string) *flow
	gate   *admit.Gate
	counts *counts
	*run

	planned time.Time
	// leaveBy is zero for a load with no timetable, and row nil unless a trace sets the lengths.
	leaveBy time.Time
	row     *datasets.TraceRow

	prompt datasets.Prompt
	call   *transport.Call
	// refusal is the body of a reply with a bad status.
	refusal string
	// cached says that the reply came from a gateway's store.
	cached bool

	trial learn.Trial
	// doubt is set for a refusal, whose Done waits for its cause. body and reply are kept until then.
	doubt <-chan learn.Extras
	body  []byte
	reply wire.Reply
}

// counts is what the requests of one profile to one replica know of each other.
type counts struct {
	sent, filteredInARow atomic.Int64
}

// live reports whether the request was a success. Its recorder hears Skipped, or else Sent and Done.
// A refusal that is in doubt is left to the caller to finish.
func (r *request) live(ctx context.Context) bool {
	r.PromptTokens, r.CachedTokens = -1, -1
	r.ScheduleDelay = max(0, time.Since(r.planned))

	if r.endless && r.spec.target.Scraped {
		r.replica.server.awaitFirstReading()
	}
	credentials, model, err := r.getReady(ctx)
	if errors.Is(err, transport.ErrPending) {
		r.skip(SkipUnready)
		return false
	} else if err != nil {
		r.failUnsent(err)
		return false
	}
	if model != r.model {
		r.flow = r.flowOf(r.flow, model)
	}
	readyAt := time.Now()
	reserved, obstacle := r.prepare(readyAt)
	if obstacle != "" {
		r.skip(obstacle)
		return false
	}

	r.body = r.spec.encoder.Append(nil, model, &r.prompt, r.trial.Without)
	r.ScheduleDelay += time.Since(readyAt)
	r.EstimatedPromptTokens, r.Untimed = r.prompt.EstimatedTokens, readyAt.Before(r.warmUntil)
	r.countSent()
	if r.send(ctx, r.replica.urlFor(r.spec), r.replica.pin(r.spec.headerWith(credentials)), r.body, r.spec.limits) {
		r.reply = r.read(r.prompt.MaxTokens)
	}
	r.stopClock()
	if r.Outcome == Failure && r.pauses.of(r.spec.target.Name) {
		r.excuse("the target was paused meanwhile")
	} else if r.Outcome == Failure && r.asleep() {
		r.excuse("the engine was put to sleep meanwhile")
	}
	defer r.call.Close(r.Outcome == Success)

	r.gate.Settle(reserved, r.bill(r.prompt, r.reply.TotalTokens), time.Now())
	// After an overflow, the source sends short prompts to get a count. Those must wait for usage to be put back.
	if r.Outcome != Success || !r.lacksUsageForNow() {
		r.source.Report(r.prompt, r.PromptTokens, r.reply.Answer, r.Outcome == Success)
	}
	r.disownReplay()
	if r.Outcome == Success {
		r.check(r.prompt, &r.reply)
	}
	if r.teach(&r.reply); r.doubt == nil {
		r.finish(r.body, &r.reply)
	}
	return r.Outcome == Success
}

// prepare draws the prompt and takes its cost from the budget, unless something has come in the way.
func (r *request) prepare(now time.Time) (reserved admit.Cost, obstacle SkipReason) {
	if r.asleep() {
		return reserved, SkipAsleep
	}
	if r.replica.brake.Waiting(now) { // as the server may have asked meanwhile
		return reserved, SkipBackoff
	}
	r.prompt = r.drawPrompt()
	if r.adapt(now); r.trial.Pointless {
		return reserved, SkipBlind
	}
	reserved = r.spec.cost(float64(r.prompt.EstimatedTokens), float64(r.prompt.MaxTokens))
	if !r.gate.Reserve(reserved, now) {
		r.source.Return(r.prompt)
		return reserved, SkipBudget
	}
	return reserved, ""
}

// disownReplay keeps a stored reply from counting as a success.
func (r *request) disownReplay() {
	r.cached = r.Outcome == Success && (r.cached || r.findings.stamps.replayed(r.reply.Stamp, r.Start))
	if r.cached {
		r.Outcome, r.TPOT, r.Remarks, r.Untimed = Incomplete, 0, nil, true
		r.Message = "the reply came from a gateway's cache, and says nothing of the engine"
	}
}

func (r *request) check(prompt datasets.Prompt, reply *wire.Reply) {
	if prompt.Tools == nil {
		prompt.Tools = r.spec.tools
	}
	if prompt.Logprobs && !r.trial.Without.Has(learn.Logprobs) && len(reply.Logprobs) == 0 {
		r.Remarks = append(r.Remarks, RemarkNoLogprobs)
	}
	for _, check := range r.spec.profile.checks {
		verdict := datasets.Inconclusive
		if !r.trial.Without.Has(learn.Tools | learn.Schema) {
			verdict = r.source.Judge(check, prompt, datasets.Reply{
				Answer:    reply.Answer,
				Reasoning: reply.Reasoning,
				Calls:     reply.Calls,
				Logprobs:  reply.Logprobs,
				Capped:    reply.Capped,
				Replica:   r.replica.name,
				Model:     r.ServedModel,
			})
		}
		r.Checks = append(r.Checks, verdict)
	}
}

// getReady waits for what must come first: the key or a token, and the model's name.
func (r *request) getReady(ctx context.Context) (credentials http.Header, model string, err error) {
	credentials, err = r.spec.target.client.Credentials(ctx, r.replica.keyFor(r.spec.target), r.leaveBy)
	if err != nil || !r.spec.target.listsModel() {
		return credentials, r.model, err
	}
	lister := request{flow: r.flow, run: r.run}
	model, err = r.replica.model(ctx, r.leaveBy, func(from *url.URL) (wire.Listing, error) { return lister.list(ctx, from, credentials) })
	return credentials, model, err
}

func (r *request) drawPrompt() datasets.Prompt {
	if r.given != nil {
		return *r.given
	}
	if r.row != nil {
		return r.source.NextShaped(*r.row)
	}
	return r.source.Next()
}

func (r *request) countSent() {
	r.Sequence = int(r.counts.sent.Add(1) - 1)
	r.used.Store(true)
	r.recorder.Sent(r.ScheduleDelay)
}

// send reports whether a reply with a good status has begun.
func (r *request) send(ctx context.Context, to *url.URL, header http.Header, body []byte, limits transport.Limits) bool {
	r.call = r.spec.target.client.Send(ctx, transport.Request{URL: to, Header: header, Body: body, Limits: limits, Reuse: &r.replica.reuse, Watchdog: r.watchdog})
	r.RequestID, r.TraceID, r.URL = r.call.RequestID, r.call.TraceID, secret.SafeURL(to.String())
	r.Start, r.DNS, r.Connect, r.TLS = r.call.Start, r.call.DNS, r.call.Connect, r.call.TLS
	if failure := r.call.Failure; failure != nil {
		r.fail(Class(failure.Kind), failure.Message)
		return false
	}
	r.Headers, r.Status = time.Since(r.Start), r.call.Response.StatusCode
	if redirected := r.call.Sent; redirected.Response != nil {
		r.URL = r.shown(redirected.URL.String())
	}
	if r.Status/100 != 2 {
		r.failOnStatus(r.call.Response)
	}
	return r.Status/100 == 2
}

// read takes the reply to its end, and gives the request its outcome.
func (r *request) read(maxTokens int) wire.Reply {
	spec, header := r.spec, r.call.Response.Header
	r.cached = saysCached(header)
	r.Untimed = r.Untimed || r.cached
	s, _ := streams.Get().(*stream)
	defer streams.Put(s)
	*s = stream{reader: s.reader, recorder: r.recorder, result: &r.Result, call: r.call, watchdog: r.watchdog, asked: spec.flow.Streamed, untimed: r.Untimed}
	s.reader.Begin(spec.target.dialect(), header.Get("Content-Type"), wire.Asked{Stream: spec.flow.Streamed, Cap: maxTokens, KeepAnswer: spec.profile.needsAnswers() || r.inspect != nil, Logprobs: r.prompt.Logprobs})
	err := s.readAll()
	reply := s.reader.Reply()

	r.Outputs, r.PromptTokens, r.CachedTokens = reply.Outputs, reply.PromptTokens, reply.CachedTokens
	r.OutputTokens, r.CountedByServer, r.FinishReason = reply.Outputs, reply.OutputTokens >= 0, reply.FinishReason
	if r.CountedByServer {
		r.OutputTokens = reply.OutputTokens
	}
	if reply.Finish == wire.UnknownFinish || reply.Finish == wire.GaveUp {
		r.FinishReason = r.shown(reply.FinishReason)
	}
	r.Finish = finishOf(&reply)
	r.ServedModel, r.SystemFingerprint = r.replica.identity(reply.Model, reply.SystemFingerprint, r.shown)
	var interruption *transport.Failure
	if err != nil && (reply.Fault == wire.Truncated || !errors.Is(err, io.EOF)) {
		interruption = r.call.Interruption()
	}
	switch {
	case interruption != nil:
		r.fail(Class(interruption.Kind), interruption.Message)
	case reply.Finish == wire.Filtered && r.counts.filteredInARow.Add(1) >= filteredStreak:
		r.failOnFilter(&reply)
	case reply.Fault != wire.None:
		r.failOnReply(&reply)
	default:
		if reply.Finish != wire.Filtered {
			r.counts.filteredInARow.Store(0)
		}
		heldBack := s.asked && !r.Untimed && (!reply.Streamed || s.timeline.HeldBack(&reply) && r.call.Lost(time.Now()) == 0)
		r.Outcome, r.TPOT, r.Remarks = Success, s.timeline.TPOT(&reply), remarksOn(&reply, heldBack, spec.bindingCap(maxTokens))
	}
	return reply
}

// stopClock sets the duration, unless the read that ended the reply has.
func (r *request) stopClock() {
	now := time.Now()
	r.Duration, r.Lost = cmp.Or(r.Duration, now.Sub(r.Start)), r.call.Lost(now)
	r.Untimed = r.Untimed || r.watchdog.FrozeBetween(r.Start, now)
}

// bill prices the request, and returns what it takes from the budget: nothing if the server refused
// it, and at least its cap if the server gave no count, since outputs can be fewer than tokens.
func (r *request) bill(prompt datasets.Prompt, totalTokens int) admit.Cost {
	if accepted := r.Status/100 == 2 || r.Status == 0 && r.call.Connected(); !accepted {
		return admit.Cost{}
	}
	promptTokens, outputTokens := r.PromptTokens, r.OutputTokens
	if promptTokens < 0 {
		promptTokens = prompt.EstimatedTokens
		outputTokens = max(outputTokens, totalTokens-promptTokens)
	}
	r.Cost = r.spec.cost(float64(promptTokens), float64(outputTokens))[admit.Money]
	if !r.CountedByServer || r.Outcome != Success {
		outputTokens = max(outputTokens, prompt.MaxTokens)
	}
	return r.spec.cost(float64(promptTokens), float64(outputTokens))
}
