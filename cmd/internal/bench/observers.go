package bench

import (
	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/loadgen"
)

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

func (q *quitter) Done(*loadgen.Result, func() loadgen.Evidence) {
	if q.meter.Decided(q.enough, q.most) {
		for _, w := range q.windows {
			w.halt()
		}
	}
}
