package daemon

import "github.com/llmload/llmload/loadgen"

// observers tells traffic everything, and the others only how each send ended, so that an output
// pays for one call.
type observers struct {
	traffic  loadgen.Observer
	outcomes []loadgen.Observer
}

type recorders struct {
	loadgen.Recorder
	all []loadgen.Recorder
}

func (o observers) Open(flow loadgen.Flow) loadgen.Recorder {
	r := &recorders{Recorder: o.traffic.Open(flow)}
	for _, observer := range o.outcomes {
		r.all = append(r.all, observer.Open(flow))
	}
	r.all = append(r.all, r.Recorder)
	return r
}

func (r *recorders) Skipped(reason loadgen.SkipReason, count int) {
	for _, recorder := range r.all {
		recorder.Skipped(reason, count)
	}
}

func (r *recorders) Done(result *loadgen.Result) {
	for _, recorder := range r.all {
		recorder.Done(result)
	}
}

func (r *recorders) Retire() {
	for _, recorder := range r.all {
		recorder.Retire()
	}
}

func (r *recorders) Close() {
	for _, recorder := range r.all {
		recorder.Close()
	}
}
