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

	// ttft, firstAnswer, tpot and normalized are nil for a probe, and the summaries but for a discovered replica.
	replicaTTFT, replicaTPOT                                                *summary
	ttft, firstAnswer, itl, tpot, duration, normalized, delay, outputLength *histogram
	inFlight, promptTokens, outputTokens, lastSuccess, spend                *series
	countedByServer, countedByOutputs                                       *series
	// These are in the order of the lists above.
	requests, skipped []*series
	checks            [][]*series
	slos              []sloSeries
	errors            *failures
	// rates is nil for a load with no rate.
	rates *rates
	// follower is nil unless work is measured.
	follower *follower
	served   *identities
	lookout  *lookout
	// info is the series that shows the flow's hash.
	info          *series
	hash, replica string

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
	r := &recorder{traffic: t, replica: flow.Replica, perProfile: newScope(labels)}
	if flow.Replica != "" {
		labels["replica"] = flow.Replica
	}
	r.perReplica = newScope(labels)

	r.holdLatencies(flow)
	if flow.Priced {
		r.spend = r.hold(catalog.Spend)
	}
	r.delay, r.outputLength = r.hold(catalog.ScheduleDelay).histogram, r.hold(catalog.OutputLength).histogram
	r.inFlight, r.lastSuccess = r.hold(catalog.InFlight), r.hold(catalog.LastSuccess)
	r.promptTokens, r.outputTokens = r.hold(catalog.PromptTokens), r.hold(catalog.OutputTokens)
	r.countedByServer = r.hold(catalog.TokenCounts, "server")
	r.countedByOutputs = r.hold(catalog.TokenCounts, "outputs")
	r.requests = holdEach(r, catalog.Requests, outcomes)
	r.holdErrors()
	r.holdSkips()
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

// holdLatencies leaves a probe only the two by which the rules tell a hung request, unless an SLO times it.
func (r *recorder) holdLatencies(flow loadgen.Flow) {
	r.duration = r.hold(catalog.RequestDuration).histogram
	if flow.Streamed {
		r.itl = r.hold(catalog.ITL).histogram
	}
	if flow.Probe && len(flow.SLOs) == 0 {
		return
	}
	r.normalized = r.hold(catalog.NormalizedTPOT).histogram
	if !flow.Streamed {
		return
	}
	r.firstAnswer = r.hold(catalog.FirstAnswer).histogram
	// A gateway's backends are bounded in number, and keep their buckets. A fleet's replicas share theirs.
	shared := r.perReplica
	if flow.Replica != "" && !flow.Backend {
		shared = r.perProfile
		r.replicaTTFT, r.replicaTPOT = r.hold(catalog.ReplicaTTFT).summary, r.hold(catalog.ReplicaTPOT).summary
	}
	r.ttft, r.tpot = r.holdIn(shared, catalog.TTFT).histogram, r.holdIn(shared, catalog.TPOT).histogram
}

func (r *recorder) holdErrors() {
	r.errors = r.hold(catalog.Errors).failures
	if r.replica != "" {
		r.errors.peers.Store(r.holdIn(r.perProfile, profileFailures).recent)
	}
}

// holdSkips counts by profile, but for asleep: the rules must know which replica sleeps, or it would look hung.
func (r *recorder) holdSkips() {
	for _, reason := range skipReasons {
		shared := r.perProfile
		if reason == loadgen.SkipAsleep {
			shared = r.perReplica
		}
		r.skipped = append(r.skipped, r.holdIn(shared, catalog.Skipped, string(reason)))
	}
}

func (r *recorder) follow(flow loadgen.Flow, labels map[string]string) {
	r.traffic.mu.Lock()
	loads := r.traffic.loads
	r.traffic.mu.Unlock()
	if loads == nil || !flow.Streamed || flow.Probe {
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
	return r.holdIn(r.scopeOf(metric), metric, own...)
}

func (r *recorder) holdIn(shared scope, metric *catalog.Metric, own ...string) *series {
	s := r.traffic.hold(metric, shared, own...)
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
		r.rates = gauge(catalog.ConfiguredRate).rates
		r.rates.add(r, flow.Rate)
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
