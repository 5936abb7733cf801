package loadgen

import (
	"slices"
	"time"

	"github.com/llmload/llmload/datasets"
)

// Outcome is how a request that was sent ended.
type Outcome string

// The outcomes. Incomplete is llmload's own doing, and says nothing of the server.
const (
	Success    Outcome = "success"
	Failure    Outcome = "error"
	Incomplete Outcome = "incomplete"
)

// Outcomes lists every Outcome.
func Outcomes() []Outcome { return []Outcome{Success, Failure, Incomplete} }

// Class is the kind of a Failure.
type Class string

// The classes, which docs/metrics.md defines.
const (
	ClassDNS               Class = "dns"
	ClassConnect           Class = "connect"
	ClassTLS               Class = "tls"
	ClassAuth              Class = "auth"
	ClassRateLimited       Class = "rate_limited"
	ClassClientError       Class = "client_error"
	ClassServerError       Class = "server_error"
	ClassTimeout           Class = "timeout"
	ClassFirstTokenTimeout Class = "first_token_timeout"
	ClassStall             Class = "stall"
	ClassStreamError       Class = "stream_error"
	ClassTruncated         Class = "truncated"
	ClassEmpty             Class = "empty"
	ClassMalformed         Class = "malformed"
	ClassTooLarge          Class = "too_large"
	ClassFiltered          Class = "filtered"
)

// Classes lists every Class.
func Classes() []Class {
	return []Class{
		ClassDNS, ClassConnect, ClassTLS, ClassAuth, ClassRateLimited, ClassClientError, ClassServerError,
		ClassTimeout, ClassFirstTokenTimeout, ClassStall, ClassStreamError, ClassTruncated, ClassEmpty,
		ClassMalformed, ClassTooLarge, ClassFiltered,
	}
}

// SkipReason is why a planned send was not made.
type SkipReason string

// The reasons, which docs/metrics.md defines.
const (
	SkipMaxInFlight SkipReason = "max_in_flight"
	SkipLate        SkipReason = "late"
	SkipPaused      SkipReason = "paused"
	SkipBudget      SkipReason = "budget"
	SkipBackoff     SkipReason = "backoff"
	SkipUnready     SkipReason = "unready"
	SkipAsleep      SkipReason = "asleep"
	SkipBlind       SkipReason = "blind"
)

// SkipReasons lists every SkipReason.
func SkipReasons() []SkipReason {
	return []SkipReason{
		SkipMaxInFlight, SkipLate, SkipPaused, SkipBudget, SkipBackoff, SkipUnready, SkipAsleep, SkipBlind,
	}
}

// Result is what became of one request. A duration of zero was not measured.
type Result struct {
	RequestID string
	TraceID   string
	// Sequence counts the sends made before this one, by its profile to its replica or in its Batch.
	Sequence int
	// URL is where the request went, less anything secret.
	URL string

	Outcome Outcome
	// Class is set for a Failure.
	Class Class
	// Status is the HTTP status, or 0 if no reply came.
	Status int
	// Message is the cause of anything but a Success, in the server's words if it gave any.
	// It is one line of valid UTF-8, of bounded length, with the target's secrets removed. For the user's own
	// data it has only the server's codes: see Options.ShowBodies.
	Message string
	// Refused names an addition of llmload's own that the server does not take, for which the request is Incomplete.
	Refused string
	// Without names the additions that the request lacks because the server has refused them before.
	Without []string
	// Replayed says that the reply came from a gateway's cache, for which the request is Incomplete.
	Replayed bool
	// Unsettled says that the next request will differ, as llmload is finding out what the server takes.
	Unsettled bool
	// Confirming says that it was sent only because the request before it failed.
	Confirming bool

	// Start is the time of the send, and ScheduleDelay how long after its planned time that was.
	Start         time.Time
	ScheduleDelay time.Duration
	// These are set when the request opened a connection. Connect includes the DNS look-up.
	DNS, Connect, TLS time.Duration
	// Headers, TTFT, FirstAnswer, LastOutput and Duration run from Start.
	Headers, TTFT, FirstAnswer, LastOutput, Duration time.Duration
	// TPOT is set for a Success whose stream shows it.
	TPOT time.Duration
	// Untimed keeps a request out of the latency figures: it was sent during a warm-up, a spare answered it, or
	// llmload was frozen while it ran.
	Untimed bool
	// Lost is the time within Duration, and LostByTTFT that within TTFT, in which llmload may not have run.
	Lost, LostByTTFT time.Duration

	// Outputs counts the events that held text.
	Outputs int
	// PromptTokens and CachedTokens are the server's counts, or -1 if it gave none.
	PromptTokens, CachedTokens int
	// EstimatedPromptTokens is the dataset's estimate, made before the send.
	EstimatedPromptTokens int
	// OutputTokens is the server's count if CountedByServer, else Outputs.
	OutputTokens    int
	CountedByServer bool
	FinishReason    string
	// Finish is what FinishReason means: stop, length, tool_calls, content_filter or other. It is empty if that is.
	Finish string
	// ServedModel and SystemFingerprint are who the reply says it is from, cleaned as Message is.
	ServedModel, SystemFingerprint string
	// Backend is the one that a gateway's reply names, if any, and PrefillWorker one of Dynamo's that prefilled for it.
	Backend, PrefillWorker string
	// Phases split the TTFT of a Success, as far as the server gave timings of its own.
	Phases []Phase
	// Remarks are set on a Success.
	Remarks []Remark
	// Cost is what the request cost at the target's prices.
	Cost float64

	// Checks has a verdict for each of Flow.Checks, on a Success.
	Checks []datasets.Verdict
	// Marks is nil but for a fingerprint that was set against a reference.
	Marks *datasets.Marks
	// cache is what a session's turn showed, on a Success.
	cache datasets.CacheFinding
}

// wasServed reports whether a whole reply came, from the engine or not.
func (r *Result) wasServed() bool { return r.Outcome == Success || r.Replayed }

// NormalizedTPOT is the duration of a Success for each output token, or 0 if that is not known.
func (r *Result) NormalizedTPOT() time.Duration {
	if r.Outcome != Success || r.OutputTokens == 0 || slices.Contains(r.Remarks, RemarkOvercounted) {
		return 0
	}
	return r.Duration / time.Duration(r.OutputTokens)
}
