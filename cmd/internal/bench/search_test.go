package bench

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/llmload/llmload/cmd/internal/bench/compare"
	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/loadgen/simulator"
)

// busyServer saturates at about 105 requests a second.
func busyServer() simulator.Config {
	server := steadyServer()
	server.MaxBatch, server.DecodePerRequest, server.Jitter = 16, 400*time.Microsecond, 0.15
	return server
}

func TestTheSearchAgreesWithAnExhaustiveScan(t *testing.T) {
	const slos = "slos: [{name: tight, ttft: 180ms, objective: 0.9}, {name: loose, ttft: 400ms, objective: 0.9}]\n"
	var rates []string
	for rate := 70; rate <= 126; rate += 4 {
		rates = append(rates, fmt.Sprintf("{rate: %d}", rate))
	}
	withRig(t, busyServer(), func(r *rig) {
		scan := r.run(poisson + slos + "bench: {requests: 1000, seed: 100, stages: [" + strings.Join(rates, ",") + "]}")
		search := r.run(poisson + slos + "bench: {requests: 1000, seed: 1, find_capacity: {start_rate: 20}}")
		if len(search.Capacity) != 2 || search.Result != report.Passed {
			t.Fatal(search.Text())
		}
		for _, found := range search.Capacity {
			truth := report.CapacityFor(found.SLO, scan.Stages)
			t.Logf("%s: the search found %s, and the scan %s", found.SLO, found, truth)
			if truth.Rate == 0 || truth.MissedAt == 0 || math.Abs(found.Rate/truth.Rate-1) > 0.1 || found.MissedAt > 1.03*found.Rate {
				t.Errorf("%s is more than 10%% out", found.SLO)
			}
		}
	})
}

func TestASearchAtItsEdges(t *testing.T) {
	for name, test := range map[string]struct {
		slo, search, capacity string
		fault                 simulator.FaultKind
		result                report.Result
		mostRequests          int
	}{
		"no rate meets it":      {"50ms", "{}", "none: missed even at 0.312 requests/s", "", report.Missed, 30},
		"every rate meets it":   {"1m", "{max_rate: 25}", "at least 25 requests/s", "", report.Passed, 300},
		"the first is too high": {"101ms", "{start_rate: 200, precision: 1}", "25 requests/s (missed at 50)", "", report.Passed, 400},
		"the server is dead":    {"1s", "{}", "none", simulator.ServerError, report.Failed, 30},
		"the key is refused":    {"1s", "{}", "not found", simulator.Unauthorized, report.Failed, 100},
	} {
		withRig(t, steadyServer(), func(r *rig) {
			r.check(r.SetFault(simulator.Fault{Kind: test.fault}))
			got := r.run(constant + "slos: [{name: s, ttft: " + test.slo + "}]\nbench: {requests: 100, find_capacity: " + test.search + "}")
			if got.Result != test.result || !strings.HasPrefix(got.Capacity[0].String(), test.capacity) || got.LoadSummary.Count > test.mostRequests {
				t.Errorf("%s:\n%s", name, got.Text())
			}
		})
	}
}

func TestAStrayErrorDoesNotCapTheSearch(t *testing.T) {
	withRig(t, steadyServer(), func(r *rig) {
		requests := 0
		r.intercept = func(w http.ResponseWriter) bool {
			if requests++; requests == 5 {
				w.WriteHeader(http.StatusBadGateway)
			}
			return requests == 5
		}
		got := r.run(constant + "slos: [{name: s, ttft: 1s}]\nbench: {find_capacity: {start_rate: 1, max_rate: 2}}")
		if want := "1/s constant: 99+0; 2/s constant: 120+0"; outline(got) != want || got.Capacity[0].Rate != 2 {
			t.Errorf("the search gave %q and %v, want %q", outline(got), got.Capacity, want)
		}
	})
}

func TestASearchFindsARateLimit(t *testing.T) {
	withRig(t, steadyServer(), func(r *rig) {
		var last time.Time
		r.intercept = func(w http.ResponseWriter) bool {
			tooSoon := time.Since(last) < 70*time.Millisecond
			if last = time.Now(); tooSoon {
				w.Header().Set("Retry-After", "20")
				w.WriteHeader(http.StatusTooManyRequests)
			}
			return tooSoon
		}
		got := r.run(constant + "slos: [{name: s, ttft: 1s, objective: 0.5}]\nbench: {requests: 100, find_capacity: {}}")
		if found := got.Capacity[0]; found.Rate > 1/0.07 || found.MissedAt < 1/0.07 || got.Result != report.Passed || !strings.Contains(got.Text(), "held back") {
			t.Error(got.Text())
		}
		_, why, _ := strings.Cut(got.Text(), "What the next rate missed")
		if !strings.Contains(why, "The objective is 50%") ||
			!strings.Contains(why, " rate_limited: 429 Too Many Requests") {
			t.Error(got.Text())
		}
	})
}

func TestOfflineStandsBesideEachCapacity(t *testing.T) {
	withRig(t, steadyServer(), func(r *rig) {
		got := r.run(constant + "slos: [{name: server, ttft: 2s}, {name: interactive, ttft: 1ms}]\nbench: {requests: 100, find_capacity: {offline: 40}}")
		_, scenarios, _ := strings.Cut(strings.Join(strings.Fields(got.Text()), " "), "Scenarios")
		for _, want := range []string{"offline all answered", "server met on too few samples at", "interactive missed at"} {
			if !strings.Contains(scenarios, want) || got.Stages[0].Successes.Count != 40 {
				t.Fatalf("want %q in\n%s", want, got.Text())
			}
		}
	})
}

func TestASweepRunsFromOneAtATimeToSaturation(t *testing.T) {
	withRig(t, steadyServer(), func(r *rig) {
		got := r.run(constant + "slos: [{name: s, ttft: 1s}]\nbench: {requests: 64, sweep: {steps: 3}}")
		want := "one at a time: 64+0; concurrency 4: 64+0; concurrency 16: 64+0; 7.69/s constant: 64+0; 19.2/s constant: 64+0; 30.8/s constant: 64+0"
		if outline(got) != want || got.Capacity[0].Rate != 30.8 {
			t.Errorf("the sweep gave %q and %v, want %q", outline(got), got.Capacity, want)
		}
	})
}

func TestCompareSeesASlowerSimulator(t *testing.T) {
	measure := func(seed uint64, slowdown float64) (run *report.Report) {
		server := busyServer()
		server.Seed = seed
		for _, step := range []*time.Duration{&server.Prefill, &server.Decode, &server.DecodePerRequest} {
			*step = time.Duration(float64(*step) * slowdown)
		}
		withRig(t, server, func(r *rig) {
			run = r.run(poisson + fmt.Sprintf("bench: {requests: 1000, seed: %d, stages: [{rate: 80}]}", seed))
		})
		return run
	}
	baseline := measure(1, 1)
	if same := compare.Reports(baseline, measure(2, 1), 0.05); same.Regressions()+len(same.Warnings)+len(same.Problems) > 0 {
		t.Errorf("the same server gave\n%s", same.Text())
	}
	if slower := compare.Reports(baseline, measure(3, 1.1), 0.05); slower.Regressions() == 0 {
		t.Errorf("a slower server gave\n%s", slower.Text())
	}
}
