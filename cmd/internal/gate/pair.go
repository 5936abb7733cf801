package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

// pair is one prompt's fate on both sides.
type pair struct {
	workload            string
	baseline, candidate reply
}

// reply is what became of one request.
type reply struct {
	loadgen.Result
	skipped    loadgen.SkipReason
	longestGap time.Duration
}

// recorder is the Observer of one request.
type recorder struct {
	loadgen.NopRecorder
	into *reply
}

func (r recorder) Open(loadgen.Flow) loadgen.Recorder { return r }

func (r recorder) Skipped(reason loadgen.SkipReason, _ int) { r.into.skipped = reason }

func (r recorder) Output(output loadgen.Output) {
	if !output.First {
		r.into.longestGap = max(r.into.longestGap, output.Gap)
	}
}

func (r recorder) Done(result *loadgen.Result, _ func() loadgen.Evidence) { r.into.Result = *result }

// ended is false for a request that was never sent, or that llmload itself cut short.
func (r *reply) ended() bool { return r.Outcome == loadgen.Success || r.Outcome == loadgen.Failure }

// unsupported is true if the server does not take something that llmload added, such as tools.
func (r *reply) unsupported() bool { return r.Refused != "" || r.skipped == loadgen.SkipBlind }

// noteWhatItLacks takes a request for refused if it had to do without something that the other side was served with.
func (r *reply) noteWhatItLacks(other *reply) {
	for _, addition := range r.Without {
		if other.Outcome == loadgen.Success && !slices.Contains(other.Without, addition) {
			r.Refused = addition
		}
	}
}

func (r *reply) failed() bool {
	filtered := slices.Contains(r.Remarks, loadgen.RemarkFiltered)
	return r.Outcome == loadgen.Failure || r.unsupported() || filtered || r.fellBack()
}

func (r *reply) fellBack() bool { return slices.Contains(r.Remarks, loadgen.RemarkFallback) }

func (r *reply) served() bool { return r.ended() && !r.failed() }

// askedToWait is true while the server's Retry-After holds requests back.
func (r *reply) askedToWait() bool { return r.skipped == loadgen.SkipBackoff }

// trouble says why the request was not served.
func (r *reply) trouble(side string) string {
	switch {
	case r.askedToWait():
		return "the " + side + " asked llmload to wait"
	case r.unsupported():
		return "the " + side + " does not take " + cmp.Or(r.Refused, "what the profile asks for")
	case r.skipped != "":
		return "llmload skipped the request to the " + side + ": " + string(r.skipped)
	case !r.ended():
		return "llmload could not finish the request to the " + side + ": " + r.Message
	case r.fellBack():
		return "another model answered in the " + side + "'s place"
	case r.Outcome == loadgen.Success:
		return "a content filter ended the " + side + "'s reply"
	}
	return "the " + side + " failed: " + r.Message
}

// tokens is at least 1, and leaves out a count that the reply has no room for.
func (r *reply) tokens() int {
	if slices.Contains(r.Remarks, loadgen.RemarkOvercounted) {
		return max(r.Outputs, 1)
	}
	return max(r.OutputTokens, 1)
}

// verdict allows no excuse of the cap to a reply that ended far below it.
func (r *reply) verdict(check int) datasets.Verdict {
	if r.Checks[check] == datasets.Inconclusive && slices.Contains(r.Remarks, loadgen.RemarkShort) {
		return datasets.Fail
	}
	return r.Checks[check]
}

// firstOutput is the whole duration for a stream with no output, since its user waited that long.
func (r *reply) firstOutput() time.Duration {
	if r.TTFT == 0 {
		return r.Duration
	}
	return r.TTFT
}

func (r *reply) timePerToken() time.Duration { return r.Duration / time.Duration(r.tokens()) }

// longestPause includes the wait for the stream's end.
func (r *reply) longestPause() time.Duration {
	return max(r.longestGap, r.Duration-max(r.LastOutput, r.firstOutput()))
}

// reasoning runs from the first output to the answer, or to the end if no answer came.
func (r *reply) reasoning() time.Duration {
	if r.FirstAnswer == 0 {
		return r.Duration - r.firstOutput()
	}
	return r.FirstAnswer - r.firstOutput()
}

// The methods below each say why a kind of measure can learn nothing from the pair, or return "".

// whyNoOutcomes is also set if both sides failed: the fault may be the request's. The engine excuses a server for what
// it does not take, but a candidate has no such excuse beside a baseline that takes it.
func (p *pair) whyNoOutcomes() string {
	switch {
	case !p.baseline.ended():
		return p.baseline.trouble(Baseline)
	case !p.candidate.ended() && !p.candidate.unsupported():
		return p.candidate.trouble(Candidate)
	case p.baseline.failed() && p.candidate.failed():
		return p.baseline.trouble(Baseline) + "; and " + p.candidate.trouble(Candidate)
	}
	return ""
}

func (p *pair) whyNoReplies() string {
	switch why := p.whyNoOutcomes(); {
	case why != "":
		return why
	case p.baseline.failed():
		return p.baseline.trouble(Baseline)
	case p.candidate.failed():
		return p.candidate.trouble(Candidate)
	}
	return ""
}

func (p *pair) whyNoTimes() string {
	why := p.whyNoReplies()
	if why == "" && (p.baseline.Untimed || p.candidate.Untimed) {
		return "llmload was frozen while it timed the requests; give it more CPU"
	}
	return why
}

func (p *pair) whyNoVerdicts(check int) string {
	why := p.whyNoReplies()
	if why == "" && p.baseline.verdict(check) == datasets.Inconclusive &&
		p.candidate.verdict(check) == datasets.Inconclusive {
		return "the check was inconclusive on both sides; raise the profile's output_tokens, or give it what it expects"
	}
	return why
}
