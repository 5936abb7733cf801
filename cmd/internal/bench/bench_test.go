package bench

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/loadgen/simulator"
)

// outline gives each stage's load, successes, and requests left out.
func outline(run *report.Report) string {
	var stages []string
	for _, stage := range run.Stages {
		stages = append(stages, fmt.Sprintf("%s: %d+%d", stage.Load, stage.Successes.Count, stage.LoadSummary.Excluded))
	}
	return strings.Join(stages, "; ")
}

func TestStagesSendWhatTheyAreAsked(t *testing.T) {
	staged := oneTarget + "profiles: [{name: p, " + shortText + ", load: {type: constant, stages: [{rate: 2, duration: 5s}, {rate: 0, duration: 1m}, {rate: 4, duration: 5s}, {rate: 8, ramp: 10s, duration: 10s}]}}]\n"
	for text, want := range map[string]string{
		constant:                                                                                           "10/s constant: 600+0",
		constant + "bench: {requests: 7}":                                                                  "10/s constant: 7+0",
		constant + "bench: {duration: 2s}":                                                                 "10/s constant: 20+0",
		constant + "bench: {duration: 2s, requests: 7}":                                                    "10/s constant: 7+0",
		constant + "bench: {duration: 2s, requests: 70}":                                                   "10/s constant: 20+0",
		constant + "bench: {requests: 7, warmup: 3, cooldown: 2}":                                          "10/s constant: 7+5",
		constant + "bench: {duration: 2s, warmup: 1s, cooldown: 500ms}":                                    "10/s constant: 20+15",
		constant + "bench: {requests: 7, warmup: 1s, cooldown: 2}":                                         "10/s constant: 7+12",
		constant + "bench: {duration: 1950ms, warmup: 4, cooldown: 2}":                                     "10/s constant: 19+6",
		strings.Replace(constant, "model: m", "model: m, warmup: 1s", 1) + "bench: {duration: 1s}":         "10/s constant: 10+10",
		constant + "bench: {requests: 9, stages: [{rate: 5, duration: 1s}, {rate: 20}, {concurrency: 1}]}": "5/s constant: 5+0; 20/s constant: 9+0; one at a time: 9+0",
		constant + "bench: {requests: 30, warmup: 4, cooldown: 4, stages: [{concurrency: 4}]}":             "concurrency 4: 30+8",
		constant + "bench: {warmup: 4, cooldown: 4, stages: [{all_at_once: true, requests: 50}]}":          "50 at once: 50+4",
		poisson + "bench: {requests: 12, stages: [{rate: 3}]}":                                             "3/s poisson: 12+0",
		staged: "2/s constant: 10+0; 4/s constant: 20+0; 6/s ramp: 60+0",
	} {
		withRig(t, steadyServer(), func(r *rig) {
			got := r.run(text)
			if sent := got.LoadSummary.Count + got.LoadSummary.Excluded; outline(got) != want || got.Result != report.Passed || len(r.received("a.test")) != sent {
				t.Errorf("%s\ngave %q, %s %q and %d arrivals; want %q", text, outline(got), got.Result, got.Problems, len(r.received("a.test")), want)
			}
		})
	}
}

func TestWarmupAndPauseStayOutOfAStagesFigures(t *testing.T) {
	withRig(t, steadyServer(), func(r *rig) {
		r.check(r.SetFault(simulator.Fault{Kind: simulator.ServerError}))
		time.AfterFunc(950*time.Millisecond, func() { _ = r.SetFault(simulator.Fault{}) })
		got := r.run(constant + "slos: [{name: s, ttft: 1s}]\nbench: {warmup: 1s, pause: 1m, duration: 2s, stages: [{rate: 10}, {rate: 5}]}")
		first, second := got.Stages[0], got.Stages[1]
		if got.Result != report.Passed || got.Failures.Count != 0 || first.LoadSummary.ExcludedErrors != 10 || !strings.Contains(got.Text(), "10 requests failed during warm-up") {
			t.Errorf("the errors of the warm-up gave\n%s", got.Text())
		}
		if rest := second.Started.Sub(first.Started); math.Abs(first.Seconds-2.03) > 1e-6 || rest.Round(time.Second) != 63*time.Second {
			t.Errorf("the first stage measured %v s, and the second started %s after it", first.Seconds, rest)
		}
	})
}

func TestWarmupAndCooldownGiveTheSteadyThroughput(t *testing.T) {
	withRig(t, steadyServer(), func(r *rig) {
		// Each request waits 2 s of the stage's 4 in the queue, behind a batch of four every 130 ms.
		got := r.run(constant + "bench: {warmup: 3s, duration: 4s, cooldown: 3s, stages: [{concurrency: 64}]}")
		if rate := got.Successes.Throughput.Requests; math.Abs(rate/(4/0.13)-1) > 0.01 || math.Abs(got.Concurrency.Mean-64) > 0.1 {
			t.Errorf("%v requests a second with %v in flight, want 30.8 with 64", rate, got.Concurrency.Mean)
		}
	})
}

func TestADatasetsRowsAreSentAtOnceOrInOnePass(t *testing.T) {
	withRig(t, steadyServer(), func(r *rig) {
		r.check(os.WriteFile(filepath.Join(r.dir, "p.jsonl"), []byte(strings.Repeat(`{"prompt": "Go on"}`+"\n", 40)), 0o600))
		got := r.run(oneTarget + "profiles: [{dataset: {path: p.jsonl, output_tokens: 4}}]\nbench: {stages: [{all_at_once: true}]}")
		// Ten batches of four, each taking 130 ms.
		if got.Concurrency.Max != 40 || math.Abs(got.Seconds-1.3) > 1e-6 {
			t.Errorf("%d in flight over %v s, want 40 over 1.3 s", got.Concurrency.Max, got.Seconds)
		}
		got = r.run(oneTarget + "profiles: [{dataset: {path: p.jsonl}}]\nbench: {stages: [{concurrency: 2, one_pass: true}]}")
		if want := "concurrency 2: 40+0"; outline(got) != want {
			t.Errorf("one pass gave %q, want %q", outline(got), want)
		}
	})
}

func TestLoadIsGivenToEachTargetOrShared(t *testing.T) {
	two := strings.Replace(constant, "}}]", "}}, {name: b, url: b.test, model: m, server_metrics: {enabled: false}}]", 1)
	for bench, want := range map[string][2]int{
		"{requests: 7}":                   {7, 7},
		"{requests: 7, targets: [b]}":     {0, 7},
		"{requests: 7, share_load: true}": {4, 3},
		"{requests: 7, share_load: true, stages: [{concurrency: 1}]}": {7, 0},
		"{duration: 2s, share_load: true, warmup: 1s}":                {15, 15},
	} {
		withRig(t, steadyServer(), func(r *rig) {
			r.run(two + "bench: " + bench)
			a, b := r.received("a.test"), r.received("b.test")
			if got := [2]int{len(a), len(b)}; got != want {
				t.Fatalf("%s: %v arrivals, want %v", bench, got, want)
			}
			if strings.Contains(bench, "share_load") && len(b) > 0 && b[0].Sub(a[0]) != 100*time.Millisecond {
				t.Errorf("%s: the targets' first requests were %s apart", bench, b[0].Sub(a[0]))
			}
		})
	}
}

func TestARunThatProvesNothingFails(t *testing.T) {
	const slo = "slos: [{name: s, ttft: 1s}]\nbench: {duration: 5s}"
	for want, test := range map[string]struct {
		text  string
		fault simulator.Fault
	}{
		"no request succeeded":    {constant + slo, simulator.Fault{Kind: simulator.ServerError}},
		"refused the credentials": {constant + slo, simulator.Fault{Kind: simulator.Unauthorized, Share: 0.2}},
		"back off":                {constant + slo, simulator.Fault{Kind: simulator.RateLimit, Share: 0.2}},
		"max_in_flight":           {text: strings.Replace(constant, "rate: 10", "rate: 10, max_in_flight: 1", 1) + slo},
		"budget":                  {text: strings.Replace(constant, "model: m", "model: m, budget: {tokens_per_hour: 6000}", 1) + slo},
		"needs streamed replies":  {text: strings.Replace(constant, "name: p", "name: p, request: {stream: false}", 1) + slo},
	} {
		withRig(t, steadyServer(), func(r *rig) {
			r.check(r.SetFault(test.fault))
			if got := r.run(test.text); got.Result != report.Failed || !strings.Contains(strings.Join(got.Problems, "\n"), want) {
				t.Errorf("%s with problems %q, want a failure with %q", got.Result, got.Problems, want)
			}
		})
	}
}

func TestAnInterruptStillWritesTheReport(t *testing.T) {
	for after, incomplete := range map[time.Duration]int{1050 * time.Millisecond: 1, 30 * time.Second: 0} {
		withRig(t, steadyServer(), func(r *rig) {
			ctx, cancel := context.WithTimeout(r.t.Context(), after)
			defer cancel()
			got := r.runUntil(ctx, constant+"bench: {duration: 15s, pause: 1m, stages: [{rate: 10}, {rate: 20}], report: {per_request: true}}")
			lines, err := os.ReadFile(filepath.Join(r.dir, "out", "requests.jsonl"))
			r.check(err)
			if got.Result != report.Failed || len(got.Stages) != 1 || got.Incomplete.Count != incomplete || strings.Count(string(lines), "\n") != got.LoadSummary.Count {
				t.Errorf("after %s:\n%s", after, got.Text())
			}
			if progress := r.progress.String(); incomplete == 0 && !strings.Contains(progress, "  running 67%: 99 done, 0 failed") || strings.Contains(progress, "\x1b") {
				t.Errorf("the progress was %q", progress)
			}
		})
	}
}

func TestAccuracyIsSentOnceAndNotTimed(t *testing.T) {
	text := oneTarget + "profiles: [{name: p, " + shortText + "}, {name: quiz, load: {concurrency: 2}, dataset: {type: known_answers, questions: [arithmetic]}}]\n" +
		"bench: {requests: 5, accuracy: [{profile: quiz, requests: 12}], mode: "
	for mode, want := range map[string][2]int{"both": {5, 12}, "perf": {5, 0}, "acc": {0, 12}} {
		withRig(t, steadyServer(), func(r *rig) {
			got, passed := r.run(text+mode+"}"), 0
			for _, accuracy := range got.Accuracy {
				passed = accuracy.Pass
			}
			if [2]int{got.LoadSummary.Count, passed} != want || got.Result != report.Passed {
				t.Errorf("mode %s gave\n%s", mode, got.Text())
			}
		})
	}
}

func TestAPlanThatCannotRunIsRefused(t *testing.T) {
	two := strings.Replace(constant, "}}]", "}}, {name: b, url: b.test}]", 1)
	for text, want := range map[string]string{
		constant + "bench: {targets: [x]}":                                        `no target named "x"`,
		constant + "bench: {profiles: [x]}":                                       `no profile named "x"`,
		constant + "bench: {stages: [{all_at_once: true}]}":                       "give --requests",
		constant + "bench: {stages: [{rate: 1, concurrency: 2}]}":                 "exactly one of",
		constant + "bench: {stages: [{rate: 1e9}]}":                               "is not from",
		constant + "bench: {stages: [" + strings.Repeat("{rate: 1},", 201) + "]}": "limit of 200",
		constant + "bench: {sweep: {steps: 101}}":                                 "from 1 to 100",
		constant + "bench: {warmup: soon}":                                        "neither a count",
		constant + "bench: {report: {sample: 10}}":                                "write 10% as 0.1",
		constant + "bench: {find_capacity: {}}":                                   "needs an SLO",
		constant + "bench: {accuracy: [{profile: p}]}":                            "has no checks",
		two + "bench: {sweep: {}}":                                                "one profile on one target",
		strings.Replace(constant, "rate: 10", "rate: 10, max_in_flight: 2", 1) + "bench: {stages: [{concurrency: 3}]}": "cannot offer a concurrency of 3",
	} {
		withRig(t, steadyServer(), func(r *rig) {
			if _, err := r.prepare(text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s\ngave %v, want %q", text, err, want)
			}
		})
	}
}

func TestTheReportHoldsNoSecret(t *testing.T) {
	const text = `
targets:
  - name: a
    url: http://a.test/?key=hunter2
    model: m
    api_key: hunter2
    server_metrics: {enabled: false, url: "http://user:hunter2@a.test/metrics?token=hunter2"}
    http: {http_headers: {X-Team: {values: [hunter2]}}}
  - name: unused
    url: user:hunter2@b.test
    http:
      proxy_url: http://user:hunter2@proxy.test
      oauth2: {client_id: me, client_secret: hunter2, token_url: "http://b.test/t?s=hunter2", endpoint_params: {assertion: hunter2}}
profiles:
  - request: {extra_body: {api_key: hunter2, auth: {user: hunter2}, temperature: 0.5, logit_bias: {42: 1}}}
bench: {requests: 1, targets: [a], report: {csv: true, per_request: true}}
`
	withRig(t, steadyServer(), func(r *rig) {
		if got := r.run(text); !strings.Contains(string(got.Config), `"temperature": 0.5`) || !strings.Contains(string(got.Config), "proxy.test") {
			t.Errorf("the config lacks what is no secret: %s", got.Config)
		}
		files, err := filepath.Glob(filepath.Join(r.dir, "out", "*"))
		r.check(err)
		if leaks := slices.DeleteFunc(slices.Clone(files), func(path string) bool {
			content, err := os.ReadFile(path)
			r.check(err)
			return !strings.Contains(string(content), "hunter2")
		}); len(leaks) > 0 || len(files) != 6 {
			t.Errorf("of %q, the secret is in %q", files, leaks)
		}
	})
}
