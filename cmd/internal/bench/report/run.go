package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/llmload/llmload/cmd/internal/stats"
)

// Options describe a run.
type Options struct {
	Version string
	Kind    Kind
	Seed    uint64
	// Config must already be free of secrets.
	Config      json.RawMessage
	HourlyPrice float64
	// SharedLoad gives the targets one verdict together.
	SharedLoad bool
	// Strict makes too few samples a miss.
	Strict bool
	// Floors are the least accuracies, by profile.
	Floors map[string]float64
	// Requests is given every request. It may be nil.
	Requests *RequestLog
}

// Run gathers the stages of a run, one at a time, into a Report.
type Run struct {
	options         Options
	started         time.Time
	stages          []Stage
	flows           tallies
	checks          map[checkKey]*Accuracy
	peak            int
	excludedSeconds float64
	problems, notes []string
}

// NewRun starts a run's clock.
func NewRun(options Options) *Run {
	return &Run{
		options:  options,
		started:  time.Now(),
		flows:    tallies{},
		checks:   map[checkKey]*Accuracy{},
		problems: []string{},
	}
}

// accuracyStage is the stage of an accuracy pass's requests in the request log.
const accuracyStage = -1

// BeginStage returns a Meter for EndStage.
func (r *Run) BeginStage(load Load) *Meter { return r.meter(len(r.stages), load) }

// BeginAccuracy returns a Meter for EndAccuracy.
func (r *Run) BeginAccuracy(load Load) *Meter { return r.meter(accuracyStage, load) }

func (r *Run) meter(stage int, load Load) *Meter {
	return &Meter{
		run: r, stage: stage, load: load, started: time.Now(),
		flows: tallies{}, slos: map[sloKey]*sloTally{}, checks: map[checkKey]*Accuracy{},
	}
}

// EndStage adds a stage whose requests are all done, and returns it.
func (r *Run) EndStage(m *Meter, server []Server) Stage {
	total := m.flows.total()
	ownShare := m.occupancy.ownShare(total)
	stage := Stage{
		Index: m.stage, Load: m.load, Started: m.started.UTC(), Server: server, SLOs: []Verdict{},
		Breakdown: m.flows.breakdown(m.occupancy.peak, ownShare, r.options.HourlyPrice),
		Estimates: map[string]stats.Estimate{},
	}
	stage.LoadSummary.RequestedRate, stage.LoadSummary.Concurrency = m.load.Rate, m.load.Concurrency
	for _, key := range slices.SortedFunc(maps.Keys(m.slos), sloKey.compare) {
		stage.SLOs = append(stage.SLOs, m.slos[key].verdict(key, m.stage, stage.Seconds))
	}
	overloadExpected := r.options.Kind != KindStages
	if heldBack := total.heldBack(); overloadExpected && heldBack > 0 {
		r.Note(fmt.Sprintf("stage %d meets no SLO: the server's Retry-After held back %s",
			stage.Index, counted(heldBack, "send", "sends")))
		for i := range stage.SLOs {
			stage.SLOs[i].Standing = SLOMissed
		}
	}
	for i, key := range slices.SortedFunc(maps.Keys(m.slos), sloKey.compare) {
		if overloadExpected && m.slos[key].hangsOnExcuses() {
			// A capacity must not be claimed on a doubt.
			stage.SLOs[i].Standing = SLOMissed
			r.Note(fmt.Sprintf("stage %d is taken to miss SLO %q, though llmload's own lack of CPU may be the cause",
				stage.Index, key.name))
		}
	}
	if m.load.closed() && total.sentLate() {
		r.Note(fmt.Sprintf("stage %d: llmload took over %s to start %d of %d requests, "+
			"so its own CPU may have limited the load",
			stage.Index, lateSend, total.late, total.count()))
	}
	stage.Problems = m.problems(overloadExpected)
	m.ttft.EstimateLatency(stats.TTFT, stage.Estimates)
	m.tpot.EstimateLatency(stats.TPOT, stage.Estimates)
	m.latency.EstimateLatency(stats.RequestLatency, stage.Estimates)
	m.endGaps.EstimateRate(stage.Successes.Throughput.Requests, stage.Estimates)

	for key, flow := range m.flows {
		entry(r.flows, key).merge(flow)
	}
	r.peak = max(r.peak, m.occupancy.peak)
	r.excludedSeconds += total.seconds() - stage.Seconds
	r.addChecks(m)
	r.stages = append(r.stages, stage)
	return stage
}

// EndAccuracy adds the checks of a pass whose requests are all done, and nothing of its speed.
func (r *Run) EndAccuracy(m *Meter) {
	r.addChecks(m)
	clear(m.slos)
	for _, flow := range m.flows {
		flow.late, flow.frozen = 0, 0
	}
	for _, problem := range m.problems(false) {
		r.Fail("accuracy: " + problem)
	}
	if total := m.flows.total(); total.failures.count > 0 && total.successes.count > 0 {
		r.Note(fmt.Sprintf("accuracy: %d of %d requests got no answer%s",
			total.failures.count, total.count(), total.commonestError()))
	}
}

func (r *Run) addChecks(m *Meter) {
	for key, more := range m.checks {
		sum := entry(r.checks, key)
		sum.Check, sum.Target, sum.Profile = key.name, key.target, key.profile
		sum.Min = r.options.Floors[key.profile]
		sum.Pass += more.Pass
		sum.Fail += more.Fail
		sum.Inconclusive += more.Inconclusive
		sum.Unanswered += more.Unanswered
		if sum.Answered() > 0 {
			sum.Ratio = new(divide(sum.Pass, sum.Answered()))
		}
	}
}

// Stages returns the stages that have ended.
func (r *Run) Stages() []Stage { return r.stages }

// Fail records why the run proves nothing.
func (r *Run) Fail(problem string) { r.problems = append(r.problems, problem) }

// Note records, once, what a reader should know.
func (r *Run) Note(note string) {
	if !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

// Report ends the run. server is the servers' metrics over all the stages.
func (r *Run) Report(server []Server) *Report {
	total := r.flows.total()
	ownShare := 1 - divide(r.excludedSeconds, total.seconds())
	report := &Report{
		FormatVersion: formatVersion, Version: r.options.Version, Kind: r.options.Kind, Seed: r.options.Seed,
		Started: r.started.UTC(), Ended: time.Now().UTC(), Config: r.options.Config, Server: server,
		Breakdown: r.flows.breakdown(r.peak, ownShare, r.options.HourlyPrice), Stages: append([]Stage{}, r.stages...),
		Problems: r.allProblems(), Notes: append(append([]string{}, total.notes()...), r.notes...),
	}
	byKey := func(a, b checkKey) int { return sloKey(a).compare(sloKey(b)) }
	for _, key := range slices.SortedFunc(maps.Keys(r.checks), byKey) {
		report.Accuracy = append(report.Accuracy, *r.checks[key])
	}
	report.SLOs = worstVerdicts(r.stages)
	if r.options.Kind != KindStages {
		report.SLOs = []Verdict{}
		for _, name := range SLONames(r.stages) {
			capacity := CapacityFor(name, r.stages)
			report.Capacity = append(report.Capacity, capacity)
			report.SLOs = append(report.SLOs, capacity.verdicts(r.stages)...)
		}
	}
	report.Result = report.gate(r.options.Strict)
	return report
}

func (r *Run) allProblems() []string {
	problems := slices.Clone(r.problems)
	for _, stage := range r.stages {
		for _, problem := range stage.Problems {
			if len(r.stages) > 1 {
				problem = fmt.Sprintf("stage %d: %s", stage.Index, problem)
			}
			problems = append(problems, problem)
		}
	}
	if r.options.Kind != KindStages && len(r.stages) > 0 {
		problems = append(problems, r.flows.barren()...)
	}
	return problems
}

func (r *Report) gate(strict bool) Result {
	if len(r.Problems) > 0 {
		return Failed
	}
	for _, verdict := range r.SLOs {
		if verdict.Standing == SLOMissed || strict && verdict.Standing == tooFewSamples {
			return Missed
		}
	}
	if slices.ContainsFunc(r.Accuracy, Accuracy.BelowFloor) {
		return Missed
	}
	return Passed
}
