// Package observe is the one fan-out from the engine to its observers.
package observe

import (
	"time"

	"github.com/llmload/llmload/loadgen"
)

// All tells several observers, in order.
type All []loadgen.Observer

// Ends marks an observer in All that is told nothing of single outputs, so that they cost it nothing.
type Ends struct{ loadgen.Observer }

// Firsts marks one that is told only of each request's first output.
type Firsts struct{ loadgen.Observer }

// Open opens a flow with each.
func (all All) Open(flow loadgen.Flow) loadgen.Recorder {
	var r recorders
	for _, observer := range all {
		opened := observer.Open(flow)
		r.all = append(r.all, opened)
		switch observer.(type) {
		case Ends:
		case Firsts:
			r.ofFirsts = append(r.ofFirsts, opened)
		default:
			r.ofOutputs = append(r.ofOutputs, opened)
		}
	}
	return &r
}

type recorders struct{ ofOutputs, ofFirsts, all group }

type group []loadgen.Recorder

func (g group) tell(what func(loadgen.Recorder)) {
	for _, recorder := range g {
		what(recorder)
	}
}

func (r *recorders) Skipped(reason loadgen.SkipReason, count int) {
	r.all.tell(func(to loadgen.Recorder) { to.Skipped(reason, count) })
}

func (r *recorders) Sent(delay time.Duration) {
	r.all.tell(func(to loadgen.Recorder) { to.Sent(delay) })
}

func (r *recorders) Output(output loadgen.Output) {
	for _, recorder := range r.ofOutputs {
		recorder.Output(output)
	}
	if output.First {
		for _, recorder := range r.ofFirsts {
			recorder.Output(output)
		}
	}
}

func (r *recorders) Done(result *loadgen.Result, evidence func() loadgen.Evidence) {
	r.all.tell(func(to loadgen.Recorder) { to.Done(result, evidence) })
}

func (r *recorders) Ended() { r.all.tell(loadgen.Recorder.Ended) }

func (r *recorders) Retire() { r.all.tell(loadgen.Recorder.Retire) }

func (r *recorders) Close() { r.all.tell(loadgen.Recorder.Close) }

// Results is an observer that hears only of what became of each request. It is called as Recorder.Done is.
type Results func(flow loadgen.Flow, result *loadgen.Result, evidence func() loadgen.Evidence)

// Open returns a recorder that passes each Result on.
func (tell Results) Open(flow loadgen.Flow) loadgen.Recorder { return &teller{flow: flow, tell: tell} }

type teller struct {
	loadgen.NopRecorder
	flow loadgen.Flow
	tell Results
}

func (t *teller) Done(result *loadgen.Result, evidence func() loadgen.Evidence) {
	t.tell(t.flow, result, evidence)
}
