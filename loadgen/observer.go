package loadgen

import "time"

// Flow is the traffic of one profile to one model on one replica of a target.
type Flow struct {
	Target, Profile string
	// Replica is empty for a target without discovery.
	Replica string
	// Model is empty until the server has listed one.
	Model string
	// Labels are the target's own.
	Labels map[string]string
	// Hash changes with anything that shapes the traffic.
	Hash string
	// Streamed says whether replies have a TTFT, and Priced whether they have a cost.
	Streamed, Priced bool
	// SLOs are those that judge the flow, and Checks the names of its answer checks.
	SLOs   []SLO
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
// Each planned send is either Skipped, or Sent and later Done. The Result is only valid in the call.
type Recorder interface {
	Skipped(reason SkipReason, count int)
	Sent(scheduleDelay time.Duration)
	// FirstOutput, FirstAnswer and Gap are called as outputs arrive, unless the request is Untimed.
	FirstOutput(*Result)
	FirstAnswer(*Result)
	Gap(result *Result, gap time.Duration)
	// Doubted says that a request was refused, and is no longer in flight. Its Done waits for later ones to show why.
	Doubted()
	Done(*Result)
	// Retire says that the flow plans no more sends, and Close, later, that its last request is done.
	Retire()
	Close()
}

// NopRecorder ignores everything. Embed it to implement a part of Recorder.
type NopRecorder struct{}

// Skipped does nothing.
func (NopRecorder) Skipped(SkipReason, int) {}

// Sent does nothing.
func (NopRecorder) Sent(time.Duration) {}

// FirstOutput does nothing.
func (NopRecorder) FirstOutput(*Result) {}

// FirstAnswer does nothing.
func (NopRecorder) FirstAnswer(*Result) {}

// Gap does nothing.
func (NopRecorder) Gap(*Result, time.Duration) {}

// Doubted does nothing.
func (NopRecorder) Doubted() {}

// Done does nothing.
func (NopRecorder) Done(*Result) {}

// Retire does nothing.
func (NopRecorder) Retire() {}

// Close does nothing.
func (NopRecorder) Close() {}

type nopObserver struct{}

func (nopObserver) Open(Flow) Recorder { return NopRecorder{} }
