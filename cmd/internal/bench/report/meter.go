package report

import (
	"sync"
	"time"

	"github.com/llmload/llmload/cmd/internal/stats"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

// Meter measures one stage, or one pass over an accuracy dataset.
type Meter struct {
	run     *Run
	stage   int
	load    Load
	started time.Time

	mu        sync.Mutex
	flows     tallies
	slos      map[sloKey]*sloTally
	checks    map[checkKey]*Accuracy
	occupancy occupancy
	// The series follow successes in the order of their ends.
	ttft, tpot, latency, endGaps stats.Series
	lastEnd                      time.Time
}

// Observer returns the observer of one loadgen.Batch, whose requests count only if measured says so.
func (m *Meter) Observer(measured func(sequence int) bool) loadgen.Observer {
	return &observer{meter: m, measured: measured}
}

// maxFlows bounds the models that are told apart, since a server may list a new one after each 404.
const maxFlows = 256

type observer struct {
	meter    *Meter
	measured func(sequence int) bool
	// The meter's lock guards sent.
	sent int
}

func (o *observer) Open(flow loadgen.Flow) loadgen.Recorder {
	m := o.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	opened := &recorder{observer: o, flow: flow, gaps: make(map[string]*pendingGaps)}
	key := flowKey{flow.Target, flow.Profile, flow.Model}
	if m.flows[key] == nil && len(m.flows) >= maxFlows {
		key.model = "(other)"
	}
	opened.tally = entry(m.flows, key)
	target := flow.Target
	if m.run.options.SharedLoad {
		target = ""
	}
	for _, slo := range flow.SLOs {
		tally := entry(m.slos, sloKey{slo.Name, target, flow.Profile})
		tally.slo = slo
		opened.slos = append(opened.slos, tally)
	}
	for _, check := range flow.Checks {
		opened.checks = append(opened.checks, entry(m.checks, checkKey{check, flow.Target, flow.Profile}))
	}
	return opened
}

type recorder struct {
	loadgen.NopRecorder
	*observer
	flow   loadgen.Flow
	tally  *tally
	slos   []*sloTally
	checks []*Accuracy

	// gaps waits, by request ID, to learn whether each request succeeds.
	gapsMu sync.Mutex
	gaps   map[string]*pendingGaps
}

// pendingGaps is one request's gaps. Past the size of a sketch, they go into one.
type pendingGaps struct {
	recent  []time.Duration
	earlier stats.Samples
}

const maxPendingGaps = 1024

func (p *pendingGaps) flush(into *stats.Samples) {
	for _, gap := range p.recent {
		into.Add(gap.Seconds())
	}
	p.recent = p.recent[:0]
}

func (r *recorder) Output(output loadgen.Output) {
	if output.First {
		return
	}
	r.gapsMu.Lock()
	defer r.gapsMu.Unlock()
	pending := entry(r.gaps, output.Of.RequestID)
	pending.recent = append(pending.recent, output.Gap)
	if len(pending.recent) == maxPendingGaps {
		pending.flush(&pending.earlier)
	}
}

func (r *recorder) takeGaps(id string) *pendingGaps {
	r.gapsMu.Lock()
	defer r.gapsMu.Unlock()
	pending := r.gaps[id]
	delete(r.gaps, id)
	return pending
}

func (r *recorder) Skipped(reason loadgen.SkipReason, count int) {
	r.meter.mu.Lock()
	defer r.meter.mu.Unlock()
	addCount(&r.tally.skipped, string(reason), count)
}

func (r *recorder) Sent(time.Duration) {
	m := r.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	m.occupancy.sent(r.measured(r.sent))
	r.sent++
}

func (r *recorder) Done(result *loadgen.Result, _ func() loadgen.Evidence) {
	m, gaps, measured := r.meter, r.takeGaps(result.RequestID), r.measured(result.Sequence)
	m.run.options.Requests.add(m.stage, r.flow, result, measured)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.occupancy.done(measured)
	if !measured {
		r.tally.excluded++
		if result.Outcome == loadgen.Failure {
			r.tally.excludedErrors++
		}
		return
	}
	r.tally.add(result)
	r.judge(result)
	r.check(result)
	if result.Outcome == loadgen.Success && !result.Untimed {
		m.follow(result)
		if gaps != nil {
			gaps.flush(&r.tally.itl)
			r.tally.itl.Merge(&gaps.earlier)
		}
	}
}

func (r *recorder) judge(result *loadgen.Result) {
	good := true
	for _, slo := range r.slos {
		good = slo.add(result) && good
	}
	if len(r.slos) == 0 || result.Outcome != loadgen.Success {
		return
	}
	r.tally.judged++
	if good {
		r.tally.good++
		r.tally.goodTokens += float64(promptTokens(result) + result.OutputTokens)
	}
}

func (r *recorder) check(result *loadgen.Result) {
	for i, accuracy := range r.checks {
		switch {
		case i >= len(result.Checks):
			accuracy.Unanswered++
		case result.Checks[i] == datasets.Pass:
			accuracy.Pass++
		case result.Checks[i] == datasets.Fail:
			accuracy.Fail++
		default:
			accuracy.Inconclusive++
		}
	}
}

func (m *Meter) follow(result *loadgen.Result) {
	m.ttft.AddMeasured(result.TTFT)
	m.tpot.AddMeasured(result.TPOT)
	m.latency.AddMeasured(result.Duration)
	end := result.Start.Add(result.Duration)
	if !m.lastEnd.IsZero() {
		m.endGaps.AddMeasured(max(end.Sub(m.lastEnd), time.Nanosecond))
	}
	if end.After(m.lastEnd) {
		m.lastEnd = end
	}
}

// Progress is a stage so far. Its times are medians, or 0 before the first.
type Progress struct {
	Done, Errors, Skipped, Excluded, InFlight int
	TTFT, TPOT, Latency                       float64
	OutputTokensPerSecond                     float64
}

// Progress may be called while the stage runs.
func (m *Meter) Progress() Progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	total := m.flows.total()
	return Progress{
		Done:                  total.count(),
		Errors:                total.failures.count,
		Skipped:               total.skips(),
		Excluded:              total.excluded,
		InFlight:              m.occupancy.inFlight,
		TTFT:                  total.successes.ttft.Quantile(0.5),
		TPOT:                  total.tpot.Quantile(0.5),
		Latency:               total.successes.duration.Quantile(0.5),
		OutputTokensPerSecond: divide(total.successes.output.Sum, total.seconds()),
	}
}

// Decided says whether a stage of up to most requests may end. For each SLO, either it would be missed
// even if all the rest met it, or it is met so far by at least enough requests.
func (m *Meter) Decided(enough, most int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, tally := range m.slos {
		misses, sent := tally.judged-tally.met, tally.judged+m.occupancy.inFlight
		hopeless := misses > stats.MissesAllowed(tally.slo.Objective, max(most, sent))
		met := tally.judged >= enough && misses <= stats.MissesAllowed(tally.slo.Objective, tally.judged)
		if !hopeless && !met {
			return false
		}
	}
	return len(m.slos) > 0
}
