package bench

import (
	"time"

	"github.com/llmload/llmload/cmd/internal/report"
	"github.com/llmload/llmload/loadgen"
)

// fanOut tells several observers, in order.
type fanOut []loadgen.Observer

func (all fanOut) Open(flow loadgen.Flow) loadgen.Recorder {
	opened := make(recorders, len(all))
	for i, observer := range all {
		opened[i] = observer.Open(flow)
	}
	return opened
}

type recorders []loadgen.Recorder

func (all recorders) each(tell func(loadgen.Recorder)) {
	for _, recorder := range all {
		tell(recorder)
	}
}

func (all recorders) Skipped(reason loadgen.SkipReason, count int) {
	all.each(func(r loadgen.Recorder) { r.Skipped(reason, count) })
}

func (all recorders) Sent(delay time.Duration) { all.each(func(r loadgen.Recorder) { r.Sent(delay) }) }

func (all recorders) FirstOutput(result *loadgen.Result) {
	all.each(func(r loadgen.Recorder) { r.FirstOutput(result) })
}

func (all recorders) FirstAnswer(result *loadgen.Result) {
	all.each(func(r loadgen.Recorder) { r.FirstAnswer(result) })
}

func (all recorders) Gap(result *loadgen.Result, gap time.Duration) {
	all.each(func(r loadgen.Recorder) { r.Gap(result, gap) })
}

func (all recorders) Done(result *loadgen.Result) {
	all.each(func(r loadgen.Recorder) { r.Done(result) })
}

func (all recorders) Retire() { all.each(loadgen.Recorder.Retire) }

func (all recorders) Close() { all.each(loadgen.Recorder.Close) }

// keepOpen leaves flows open, so that their counters carry on from one stage to the next.
type keepOpen struct{ loadgen.Observer }

func (k keepOpen) Open(flow loadgen.Flow) loadgen.Recorder {
	// The flow that stands in until the server has listed its model would stay behind, empty.
	if flow.Model == "" {
		return k.Observer.Open(flow)
	}
	return unclosed{k.Observer.Open(flow)}
}

type unclosed struct{ loadgen.Recorder }

func (unclosed) Close() {}

// quitter ends a trial whose verdicts are known, rather than keep a server overloaded.
type quitter struct {
	loadgen.NopRecorder
	meter        *report.Meter
	enough, most int
	windows      []*window
}

func (q *quitter) Open(loadgen.Flow) loadgen.Recorder { return q }

func (q *quitter) Done(*loadgen.Result) {
	if q.meter.Decided(q.enough, q.most) {
		for _, w := range q.windows {
			w.halt()
		}
	}
}
