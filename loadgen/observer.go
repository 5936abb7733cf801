package loadgen

import (
	"time"

	"github.com/llmload/llmload/loadgen/config"
)

// Flow is the traffic of one profile to one model on one replica of a target.
type Flow struct {
	Target, Profile string
	// Replica is empty for a target without discovery, but for a Backend's flow.
	Replica string
	// Backend says that Replica is one that a gateway has named in its replies. Such a flow hears only Output and
	// Done. The rest of each request goes to the flow with no Replica, as do the replies that name none.
	Backend bool
	// Model is empty until the server has listed one.
	Model string
	// Labels are the target's own.
	Labels map[string]string
	// Hash changes with the work that is asked for, and with the target's baseline.
	Hash string
	// Streamed says whether replies have a TTFT, and Priced whether they have a cost.
	Streamed, Priced bool
	// Probe says that the profile asks about the model, rather than its speed.
	Probe bool
	// SLOs are those that judge the flow, and Checks the names of its answer checks.
	SLOs   []config.SLO
	Checks []string
	// Rate returns the requests a second that this process plans for the flow now.
	// It is nil for a load with no rate, such as concurrency.
	Rate func() float64
	// Sights returns what has been found to be watched, and what can't be.
	Sights func() []Sight
}

// Observer is told of every flow that starts. It may be nil. A reload opens a changed flow's new Recorder before
// it retires the old one, so two with the same names can be open at once.
type Observer interface {
	Open(Flow) Recorder
}

// Recorder is told what happens in one flow. Its methods are called concurrently and must not block.
// Each planned send is either Skipped, or Sent and later both Done and Ended.
type Recorder interface {
	Skipped(reason SkipReason, count int)
	Sent(scheduleDelay time.Duration)
	// Output is called as each arrives, unless the request is Untimed. Many streams may share its goroutine.
	Output(Output)
	// Done is the one way in which a Result leaves the engine. Calling evidence has a cost.
	// Both are valid only until Done returns.
	Done(result *Result, evidence func() Evidence)
	// Ended says that a request is no longer in flight. It follows Done, but for a refusal, whose Done waits
	// for later requests to show its cause.
	Ended()
	// Retire says that the flow plans no more sends, and Close, later, that its last request is done.
	Retire()
	Close()
}

// Output is an event of a stream that held text.
type Output struct {
	// Of is valid only in the call. Sequence tells the flow's requests apart, and is that of the Result to come.
	Of       *Send
	Sequence int
	// At runs from the send. Gap runs from the output before, and says nothing for the First.
	At, Gap time.Duration
	// FirstAnswer is the first that is not reasoning.
	First, FirstAnswer bool
}

// Send is what is known of a request before its reply. The Result will say the same.
type Send struct {
	RequestID, TraceID    string
	Start                 time.Time
	EstimatedPromptTokens int
}

// NopRecorder ignores everything. Embed it to implement a part of Recorder.
type NopRecorder struct{}

// Skipped does nothing.
func (NopRecorder) Skipped(SkipReason, int) {}

// Sent does nothing.
func (NopRecorder) Sent(time.Duration) {}

// Output does nothing.
func (NopRecorder) Output(Output) {}

// Done does nothing.
func (NopRecorder) Done(*Result, func() Evidence) {}

// Ended does nothing.
func (NopRecorder) Ended() {}

// Retire does nothing.
func (NopRecorder) Retire() {}

// Close does nothing.
func (NopRecorder) Close() {}

type nopObserver struct{}

func (nopObserver) Open(Flow) Recorder { return NopRecorder{} }
