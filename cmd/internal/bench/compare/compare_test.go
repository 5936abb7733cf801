package compare

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/stats"
	"github.com/llmload/llmload/loadgen"
)

// server makes the requests of a run, in order.
type server func(random *rand.Rand) func() loadgen.Result

func seconds(value float64) time.Duration { return time.Duration(value * float64(time.Second)) }

func reply(start, ttft, tpot float64) loadgen.Result {
	return loadgen.Result{
		Outcome: loadgen.Success, Start: time.Unix(0, 0).Add(seconds(start)), OutputTokens: 11, PromptTokens: 20,
		TTFT: seconds(ttft), TPOT: seconds(tpot), Duration: seconds(ttft + 10*tpot),
	}
}

func noisy(random *rand.Rand, value, spread float64) float64 {
	return value * math.Exp(spread*random.NormFloat64())
}

// independent has no queue, and latencies that spread widely.
func independent(ttft, tpot float64) server {
	return func(random *rand.Rand) func() loadgen.Result {
		now := 0.0
		return func() loadgen.Result {
			now += random.ExpFloat64()
			return reply(now, noisy(random, 0.2*ttft, 0.4), noisy(random, 0.02*tpot, 0.4))
		}
	}
}

// queue serves one request at a time, and is busy for the share utilisation of the time.
func queue(utilisation, slowdown float64) server {
	return func(random *rand.Rand) func() loadgen.Result {
		now, free := 0.0, 0.0
		return func() loadgen.Result {
			now += random.ExpFloat64() / utilisation
			step := noisy(random, slowdown/11, 0.3) / math.Exp(0.3*0.3/2)
			result := reply(now, max(free-now, 0)+step, step)
			free = now + result.Duration.Seconds()
			return result
		}
	}
}

// changed passes one request in every so many through change.
func changed(base server, every int, change func(*loadgen.Result)) server {
	return func(random *rand.Rand) func() loadgen.Result {
		next := base(random)
		return func() loadgen.Result {
			result := next()
			if random.IntN(every) == 0 {
				change(&result)
			}
			return result
		}
	}
}

var oneASecond = report.Load{Type: "poisson", Rate: 1}

func measure(random *rand.Rand, s server, requests int, loads ...report.Load) *report.Report {
	run := report.NewRun(report.Options{Kind: report.KindStages})
	for _, load := range loads {
		meter, next := run.BeginStage(load), s(random)
		recorder := meter.Observer(func(int) bool { return true }).Open(loadgen.Flow{Target: "t", Profile: "p", Model: "m"})
		for range requests {
			recorder.Sent(0)
			recorder.Done(new(next()), nil)
		}
		run.EndStage(meter, nil)
	}
	return run.Report(nil)
}

func TestRatesOfFalseAndTrueAlarms(t *testing.T) {
	const runs = 25
	same := independent(1, 1)
	for name, test := range map[string]struct {
		baseline, candidate server
		worse               bool
	}{
		"identical, no queue":    {same, same, false},
		"identical, 50% busy":    {queue(0.5, 1), queue(0.5, 1), false},
		"identical, 80% busy":    {queue(0.8, 1), queue(0.8, 1), false},
		"identical, 95% busy":    {queue(0.95, 1), queue(0.95, 1), false},
		"10% slower, no queue":   {same, independent(1.1, 1.1), true},
		"10% slower TTFT alone":  {same, independent(1.1, 1), true},
		"10% slower, 80% busy":   {queue(0.8, 1), queue(0.8, 1.1), true},
		"a tail in 1 of 25":      {same, changed(same, 25, func(r *loadgen.Result) { r.TTFT *= 5 }), true},
		"errors in 1 of 50 sent": {same, changed(same, 50, func(r *loadgen.Result) { r.Outcome = loadgen.Failure }), true},
	} {
		random := rand.New(rand.NewPCG(7, 7))
		var baselines, candidates []*report.Report
		for range runs {
			baselines = append(baselines, measure(random, test.baseline, 1000, oneASecond))
			candidates = append(candidates, measure(random, test.candidate, 1000, oneASecond))
		}
		// Each run is in ten pairs.
		flagged := 0.0
		for i := range 10 * runs {
			if Reports(baselines[i%runs], candidates[(i+i/runs)%runs], 0.05).Regressions() > 0 {
				flagged++
			}
		}
		share := flagged / (10 * runs)
		t.Logf("%s: %.1f%% flagged", name, 100*share)
		if test.worse && share <= 0.9 || !test.worse && share >= 0.05 {
			t.Errorf("%s: %.1f%% of pairs were flagged", name, 100*share)
		}
	}
}

// wandering has a level that drifts with a long memory, as a server's does with its batch.
func wandering(random *rand.Rand) func() loadgen.Result {
	const memory, spread = 0.9, 0.1
	now, level := 0.0, random.NormFloat64()
	return func() loadgen.Result {
		now, level = now+1, memory*level+math.Sqrt(1-memory*memory)*random.NormFloat64()
		scale := math.Exp(spread * level)
		return reply(now, noisy(random, 0.2*scale, 0.02), noisy(random, 0.02*scale, 0.02))
	}
}

func TestAShortRunsTailIsNoSurerThanItsLevel(t *testing.T) {
	const pairs = 400
	random, flagged := rand.New(rand.NewPCG(9, 9)), 0
	for range pairs {
		got := Reports(measure(random, wandering, 100, oneASecond), measure(random, wandering, 100, oneASecond), 0.05)
		if slices.ContainsFunc(findings(got, regression), func(name string) bool { return strings.HasSuffix(name, "p90") }) {
			flagged++
		}
	}
	if t.Logf("%d of %d identical pairs were flagged", flagged, pairs); flagged > pairs/100 {
		t.Fail()
	}
}

func findings(c *Comparison, finding finding) (names []string) {
	for _, section := range c.sections {
		for _, row := range section.Rows {
			if row.Finding == finding {
				names = append(names, row.Name)
			}
		}
	}
	return names
}

func TestWhatCountsAsARegression(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	steady := func(slowdown float64) server {
		return func(*rand.Rand) func() loadgen.Result {
			now := 0.0
			return func() loadgen.Result { now += slowdown; return reply(now, 0.2, 0.02) }
		}
	}
	accuracy := func(pass, unanswered int) *report.Report {
		return &report.Report{Accuracy: []report.Accuracy{{Profile: "gsm", Check: "exact", Pass: pass, Unanswered: unanswered, Fail: 1000 - pass - unanswered}}}
	}
	capacity := func(rate, missedAt float64) *report.Report {
		return &report.Report{Kind: report.KindSearch, Capacity: []report.Capacity{{SLO: "chat", Rate: rate, MissedAt: missedAt}}}
	}
	closed := report.Load{Type: "concurrency", Concurrency: 8}
	for name, test := range map[string]struct {
		baseline, candidate *report.Report
		want                []string
	}{
		"faster":                 {measure(random, independent(1, 1), 1000, oneASecond), measure(random, independent(0.5, 0.5), 1000, oneASecond), nil},
		"sure but small":         {measure(random, independent(1, 1), 50000, oneASecond), measure(random, independent(1.02, 1.02), 50000, oneASecond), nil},
		"less throughput":        {measure(random, steady(1), 100, closed), measure(random, steady(1.2), 100, closed), []string{"Requests/s"}},
		"fewer arrivals":         {measure(random, steady(1), 100, oneASecond), measure(random, steady(1.2), 100, oneASecond), nil},
		"less accurate":          {accuracy(900, 0), accuracy(840, 0), []string{"Accuracy gsm exact"}},
		"fewer answers":          {accuracy(900, 0), accuracy(450, 500), []string{"Accuracy gsm exact"}},
		"accuracy within chance": {accuracy(900, 0), accuracy(890, 0), nil},
		"less capacity":          {capacity(20, 20.5), capacity(17, 17.5), []string{"Capacity chat"}},
		"no capacity":            {capacity(20, 20.5), capacity(0, 0.1), []string{"Capacity chat"}},
		"overlapping capacity":   {capacity(20, 22), capacity(18, 20), nil},
	} {
		got := Reports(test.baseline, test.candidate, 0.05)
		if names := findings(got, regression); !slices.Equal(names, test.want) || len(got.Problems) > 0 {
			t.Errorf("%s: regressions %q and problems %q, want %q", name, names, got.Problems, test.want)
		}
	}
}

func TestRunsThatDifferOrProveNothingAreNamed(t *testing.T) {
	random, same := rand.New(rand.NewPCG(5, 5)), independent(1, 1)
	baseline, twice := measure(random, same, 200, oneASecond), report.Load{Type: "poisson", Rate: 2}
	interrupted := measure(random, same, 200, oneASecond)
	interrupted.Problems = []string{"the run was interrupted"}
	for want, candidate := range map[string]*report.Report{
		"Warning: the runs had different loads: 1/s poisson against 2/s poisson": measure(random, same, 200, twice),
		"Warning: the runs had different datasets":                               measure(random, same, 200, report.Load{Type: "poisson", Rate: 1, Workload: "other"}),
		"output length went from 11 to 2":                                        measure(random, changed(same, 1, func(r *loadgen.Result) { r.OutputTokens = 2 }), 200, oneASecond),
		"only 1 could be paired":                                                 measure(random, same, 200, twice, oneASecond),
		"Problem: the runs have no load in common":                               measure(random, same, 200, twice, twice),
		"Problem: too few requests":                                              measure(random, same, 3, oneASecond),
		"Problem: the candidate run failed: the run was interrupted":             interrupted,
	} {
		if text := Reports(baseline, candidate, 0.05).Text(); !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	run := &report.Report{Accuracy: []report.Accuracy{{Profile: "a|b\n<img>", Check: "@all [x](https://e.test)", Pass: 1}}}
	want := `| Accuracy a\|b \<img\> @&#8203;all \[x\](https:&#8203;//e.test) | 100% | 100% |`
	if got := Reports(run, run, 0.05).Markdown(); !strings.Contains(got, want) {
		t.Errorf("no %q in\n%s", want, got)
	}
}

func TestStudentQuantileMatchesTheTables(t *testing.T) {
	for freedom, want := range map[float64]float64{1: 63.657, 5: 4.032, 30: 2.750, 1e9: 2.576} {
		if got := stats.StudentQuantile(0.01, freedom); math.Abs(got-want) > 0.001 {
			t.Errorf("with %v degrees of freedom: %v, want %v", freedom, got, want)
		}
	}
}

func FuzzReports(f *testing.F) {
	f.Add(`{"stages":[{"load":{"concurrency":2},"estimates":{"request_latency.p90":{"value":1,"log_standard_error":0.1,"degrees_of_freedom":3}}}]}`)
	f.Add(`{"accuracy":[{"pass":-1,"fail":3}],"capacity":[{"slo":"a"}],"stages":[{"failures":{"count":2},"slos":[{}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var run report.Report
		if json.Unmarshal([]byte(text), &run) != nil {
			return
		}
		if c := Reports(&run, &run, 0.05); strings.Contains(c.Text()+c.Markdown(), "\x1b") {
			t.Error("an escape reached the terminal")
		}
	})
}
