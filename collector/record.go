package collector

import (
	"slices"
	"time"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
)

// notableGap is the shortest gap that gets an exemplar: making one for each output would cost more
// than reading it.
const notableGap = 250 * time.Millisecond

func (r *recorder) Skipped(reason loadgen.SkipReason, count int) {
	r.skipped[slices.Index(skipReasons, reason)].add(float64(count))
}

func (r *recorder) Sent(scheduleDelay time.Duration) {
	r.inFlight.add(1)
	r.delay.observe(scheduleDelay.Seconds())
}

func (r *recorder) Output(output loadgen.Output) {
	switch {
	case output.First:
		r.ttft.observeWith(output.At.Seconds(), output.Of.RequestID, output.Of.TraceID)
		r.replicaTTFT.observe(output.At.Seconds(), output.Of.Start)
	case output.Gap < notableGap:
		r.itl.observe(output.Gap.Seconds())
	default:
		r.itl.observeWith(output.Gap.Seconds(), output.Of.RequestID, output.Of.TraceID)
	}
	if output.FirstAnswer {
		r.firstAnswer.observeWith(output.At.Seconds(), output.Of.RequestID, output.Of.TraceID)
	}
	if r.follower != nil {
		r.follower.output(&output)
	}
}

func (r *recorder) Ended() { r.inFlight.add(-1) }

func (r *recorder) Done(result *loadgen.Result, _ func() loadgen.Evidence) {
	switch result.Outcome {
	case loadgen.Success:
		r.countSuccess(result)
	case loadgen.Failure:
		r.errors.count(result.Class, time.Now())
		durations := r.late(catalog.ErrorDuration, string(result.Class)).histogram
		durations.observeWith(result.Duration.Seconds(), result.RequestID, result.TraceID)
	case loadgen.Incomplete:
	}
	if !result.Untimed {
		r.observeTimes(result)
	}
	if r.follower != nil {
		r.follower.done(result)
	}
	if result.Finish != "" {
		r.late(catalog.Finishes, result.Finish).add(1)
	}
	if result.ServedModel != "" || result.SystemFingerprint != "" {
		r.served.see(result.ServedModel, result.SystemFingerprint, result.Start)
	}
	r.countTokens(result)
	for _, slo := range r.slos {
		if judgement := result.Against(slo.SLO); judgement.Met {
			slo.met.add(1)
		} else if judgement.Judged {
			slo.missed.add(1)
		}
	}
	r.requests[slices.Index(outcomes, result.Outcome)].add(1)
}

func (r *recorder) countSuccess(result *loadgen.Result) {
	r.lastSuccess.set(float64(time.Now().UnixMilli()) / 1e3)
	if result.PromptTokens >= 0 {
		r.late(catalog.PromptLength).histogram.observe(float64(result.PromptTokens))
	}
	if result.CountedByServer {
		r.countedByServer.add(1)
	} else {
		r.countedByOutputs.add(1)
	}
	if result.OutputTokens > 0 {
		r.outputLength.observe(float64(result.OutputTokens))
	}
	for _, remark := range result.Remarks {
		r.late(catalog.Remarks, string(remark)).add(1)
	}
	for i, verdict := range result.Checks {
		r.checks[i][slices.Index(verdicts, verdict)].add(1)
	}
	if result.Marks != nil {
		r.setMarks(result.Marks)
	}
}

func (r *recorder) observeTimes(result *loadgen.Result) {
	if result.Connect > 0 {
		r.late(catalog.ConnectDuration).histogram.observe(result.Connect.Seconds())
	}
	if result.TLS > 0 {
		r.late(catalog.TLSDuration).histogram.observe(result.TLS.Seconds())
	}
	if result.Outcome != loadgen.Success {
		return
	}
	r.duration.observeWith(result.Duration.Seconds(), result.RequestID, result.TraceID)
	if normalized := result.NormalizedTPOT(); normalized > 0 {
		r.normalized.observeWith(normalized.Seconds(), result.RequestID, result.TraceID)
	}
	for _, phase := range result.Phases {
		r.late(catalog.Phase, phase.Name).histogram.observeWith(phase.Time.Seconds(), result.RequestID, result.TraceID)
	}
	if result.TPOT > 0 {
		r.tpot.observeWith(result.TPOT.Seconds(), result.RequestID, result.TraceID)
		r.replicaTPOT.observe(result.TPOT.Seconds(), result.Start)
	}
}

func (r *recorder) countTokens(result *loadgen.Result) {
	r.promptTokens.add(float64(max(0, result.PromptTokens)))
	r.outputTokens.add(float64(result.OutputTokens))
	if result.CachedTokens >= 0 {
		r.late(catalog.CachedTokens).add(float64(result.CachedTokens))
	}
	if r.spend != nil {
		r.spend.add(result.Cost)
	}
}
