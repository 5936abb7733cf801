package collector

import (
	"maps"
	"slices"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/config"
)

var (
	outcomes    = loadgen.Outcomes()
	classes     = loadgen.Classes()
	skipReasons = loadgen.SkipReasons()
	verdicts    = []datasets.Verdict{datasets.Pass, datasets.Fail, datasets.Inconclusive}
)

// recorder feeds one flow's series, which it looks up once.
type recorder struct {
	traffic                *Traffic
	perProfile, perReplica scope

	ttft, firstAnswer, itl, tpot, duration, normalized, delay, outputLength *histogram
	inFlight, promptTokens, outputTokens, lastSuccess, spend                *series
	countedByServer, countedByOutputs                                       *series
	// These are in the order of the lists above.
	requests, errors, skipped []*series
	checks                    [][]*series
	slos                      []sloSeries
	// follower is nil unless work is measured.
	follower *follower
	served   *identities
	lookout  *lookout
	// info is the series that shows the flow's hash.
	info *series
	hash string

	// describing holds the series that say what the flow is, which go as soon as it retires.
	describing []*series
	counting   []*series
}

type sloSeries struct {
	config.SLO
	met, missed *series
}

// Open starts a flow's series, with its counters at zero unless another flow has them already.
func (t *Traffic) Open(flow loadgen.Flow) loadgen.Recorder {
	labels := map[string]string{"target": flow.Target, "model": flow.Model, "profile": flow.Profile}
	maps.Copy(labels, flow.Labels)
	r := &recorder{traffic: t, perProfile: newScope(labels)}
	if flow.Replica != "" {
		labels["replica"] = flow.Replica
	}
	r.perReplica = newScope(labels)

	if flow.Streamed {
		r.ttft, r.firstAnswer = r.hold(catalog.TTFT).histogram, r.hold(catalog.FirstAnswer).histogram
		r.itl, r.tpot = r.hold(catalog.ITL).histogram, r.hold(catalog.TPOT).histogram
	}
	if flow.Priced {
		r.spend = r.hold(catalog.Spend)
	}
	r.duration, r.normalized = r.hold(catalog.RequestDuration).histogram, r.hold(catalog.NormalizedTPOT).histogram
	r.delay, r.outputLength = r.hold(catalog.ScheduleDelay).histogram, r.hold(catalog.OutputLength).histogram
	r.inFlight, r.lastSuccess = r.hold(catalog.InFlight), r.hold(catalog.LastSuccess)
	r.promptTokens, r.outputTokens = r.hold(catalog.PromptTokens), r.hold(catalog.OutputTokens)
	r.countedByServer = r.hold(catalog.TokenCounts, "server")
	r.countedByOutputs = r.hold(catalog.TokenCounts, "outputs")
	r.requests = holdEach(r, catalog.Requests, outcomes)
	r.errors = holdEach(r, catalog.Errors, classes)
	r.skipped = holdEach(r, catalog.Skipped, skipReasons)
	for _, check := range flow.Checks {
		r.checks = append(r.checks, holdEach(r, catalog.Checks, verdicts, check))
	}
	for _, slo := range flow.SLOs {
		r.slos = append(r.slos, sloSeries{
			SLO:    slo,
			met:    r.hold(catalog.SLORequests, slo.Name, "met"),
			missed: r.hold(catalog.SLORequests, slo.Name, "missed"),
		})
	}
	r.describe(flow)
	r.follow(flow, maps.Clone(labels))
	delete(labels, "model")
	delete(labels, "profile")
	served := t.hold(catalog.ServedInfo, newScope(labels))
	r.served, r.counting = served.identities, append(r.counting, served)
	return r
}

func (r *recorder) follow(flow loadgen.Flow, labels map[string]string) {
	r.traffic.mu.Lock()
	loads := r.traffic.loads
	r.traffic.mu.Unlock()
	if loads == nil || !flow.Streamed {
		return
	}
	labels["hash"] = flow.Hash
	held := r.traffic.hold(catalog.Work, newScope(labels))
	r.counting = append(r.counting, held)
	r.follower = &follower{target: flow.Target, replica: flow.Replica, loads: loads, meter: held.meter}
	if flow.Backend {
		r.follower.replica = "" // only the target is scraped
	}
}

func (r *recorder) scopeOf(metric *catalog.Metric) scope {
	if slices.Contains(metric.Labels, "replica") {
		return r.perReplica
	}
	return r.perProfile
}

func (r *recorder) hold(metric *catalog.Metric, own ...string) *series {
	s := r.traffic.hold(metric, r.scopeOf(metric), own...)
	r.counting = append(r.counting, s)
	return s
}

func holdEach[T ~string](r *recorder, metric *catalog.Metric, values []T, before ...string) []*series {
	held := make([]*series, len(values))
	for i, value := range values {
		held[i] = r.hold(metric, append(slices.Clip(before), string(value))...)
	}
	return held
}

func (r *recorder) describe(flow loadgen.Flow) {
	gauge := func(metric *catalog.Metric, own ...string) *series {
		s := r.traffic.hold(metric, r.scopeOf(metric), own...)
		r.describing = append(r.describing, s)
		return s
	}
	r.info, r.hash = gauge(catalog.ProfileInfo, flow.Hash), flow.Hash
	r.info.set(1)
	if r.lookout = gauge(catalog.Blind).lookout; flow.Sights != nil {
		r.lookout.add(r, flow.Sights)
	}
	if flow.Rate != nil {
		gauge(catalog.ConfiguredRate).read.Store(&flow.Rate)
	}
	for _, slo := range flow.SLOs {
		gauge(catalog.SLOObjective, slo.Name).set(slo.Objective)
		for metric, limit := range map[string]time.Duration{"ttft": slo.TTFT, "tpot": slo.TPOT, "e2e": slo.E2E} {
			if limit > 0 {
				gauge(catalog.SLOThreshold, slo.Name, metric).set(limit.Seconds())
			}
		}
	}
}

// late returns a series that appears with its first value. It hangs on one that every flow of the
// same labels has, so it lasts as long as they do, whichever of them started it.
func (r *recorder) late(metric *catalog.Metric, own ...string) *series {
	anchor := r.countedByServer
	if slices.Contains(metric.Labels, "replica") {
		anchor = r.inFlight
	}
	return r.traffic.attach(anchor, metric, r.scopeOf(metric), own...)
}

func (r *recorder) Retire() { r.traffic.signOut(&r.traffic.retired, r) }

func (r *recorder) Close() { r.traffic.signOut(&r.traffic.closed, r) }
