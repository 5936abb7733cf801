package report

import (
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/llmload/llmload/cmd/internal/stats"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

const ms = time.Millisecond

var (
	epoch       = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	interactive = loadconfig.SLO{Name: "interactive", TTFT: 450 * ms, TPOT: 40 * ms, Objective: 0.99}
	tenASecond  = Load{Type: "constant", Rate: 10}
)

func everything(int) bool { return true }

func flowOf(target, model string) loadgen.Flow {
	return loadgen.Flow{Target: target, Profile: "p", Model: model, Streamed: true, SLOs: []loadconfig.SLO{interactive}}
}

// success has 20 prompt tokens and 11 outputs, 10 ms apart.
func success(ttft time.Duration) loadgen.Result {
	return loadgen.Result{
		Outcome: loadgen.Success, Status: 200, TTFT: ttft, FirstAnswer: ttft, TPOT: 10 * ms, Duration: ttft + 100*ms,
		PromptTokens: 20, CachedTokens: -1, Outputs: 11, OutputTokens: 11, CountedByServer: true,
	}
}

func failure(class loadgen.Class) loadgen.Result {
	return loadgen.Result{Outcome: loadgen.Failure, Class: class, Message: "no luck", Duration: 5 * ms, PromptTokens: -1, CachedTokens: -1, EstimatedPromptTokens: 18}
}

// sender plays results to a recorder, 100 ms apart.
type sender struct {
	loadgen.Recorder
	sent int
}

func open(m *Meter, flow loadgen.Flow) *sender {
	return &sender{Recorder: m.Observer(everything).Open(flow)}
}

func (s *sender) send(count int, result loadgen.Result) *sender {
	for range count {
		result.RequestID, result.Start = "id-"+strconv.Itoa(s.sent), epoch.Add(time.Duration(s.sent)*100*ms)
		s.sent++
		s.Sent(result.ScheduleDelay)
		for range result.Outputs - 1 {
			s.Output(loadgen.Output{Of: &loadgen.Send{RequestID: result.RequestID}, Gap: result.TPOT})
		}
		s.Done(&result, nil)
	}
	return s
}

func oneStage(options Options, play func(*sender)) *Report {
	options.Kind = KindStages
	run := NewRun(options)
	meter := run.BeginStage(tenASecond)
	play(open(meter, flowOf("t", "m")))
	run.EndStage(meter, nil)
	return run.Report(nil)
}

func TestFiguresFollowTheirDefinitions(t *testing.T) {
	broken := failure(loadgen.ClassTruncated)
	broken.Outputs, broken.OutputTokens, broken.TPOT = 3, 3, time.Second
	got := oneStage(Options{HourlyPrice: 3.6}, func(s *sender) { s.send(1, broken).send(8, success(100*ms)).send(1, success(time.Second)) })

	// The last request starts at 0.9 s and takes 1.1 s.
	done := got.Successes
	for name, pair := range map[string][2]float64{
		"seconds":            {got.Seconds, 2},
		"count":              {float64(got.LoadSummary.Count), 10},
		"achieved rate":      {got.LoadSummary.AchievedRate, 10 / 0.9},
		"requested rate":     {got.Stages[0].LoadSummary.RequestedRate, 10},
		"requests a second":  {done.Throughput.Requests, 4.5},
		"input throughput":   {done.Throughput.InputTokens, 90},
		"total throughput":   {done.Throughput.TotalTokens, 139.5},
		"mean TTFT":          {done.Latency.TTFT.Mean, 0.2},
		"normalized TPOT":    {done.Latency.NormalizedTPOT.Max, 0.1},
		"gaps of successes":  {float64(done.Latency.ITL.Count), 90},
		"longest gap":        {done.Latency.ITL.Max, 0.01},
		"failure's prompt":   {got.Failures.PromptLen.Median, 18},
		"failure's output":   {got.Failures.OutputLen.Median, 3},
		"truncated":          {float64(got.Failures.ByClass["truncated"].Count), 1},
		"concurrency":        {got.Concurrency.Mean, (0.005 + 8*0.2 + 1.1) / 2},
		"goodput":            {done.Goodput.Requests, 4},
		"token goodput":      {done.Goodput.Tokens, 4 * 31},
		"attainment":         {got.SLOs[0].Attainment, 0.8},
		"cost of input":      {got.Cost.PerMillionInput, 1000.0 / 90},
		"the model's output": {got.Models["m"].Successes.OutputTokens.Total, 99},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-9 {
			t.Errorf("%s = %v, want %v", name, pair[0], pair[1])
		}
	}
	if want := (Misses{TTFT: 1, Error: 1}); got.SLOs[0].MissedBy != want {
		t.Errorf("missed by %+v, want %+v", got.SLOs[0].MissedBy, want)
	}
}

func TestALongReplyKeepsEveryGap(t *testing.T) {
	long := success(ms)
	long.Outputs = 3*maxPendingGaps + 7
	got := oneStage(Options{}, func(s *sender) { s.send(2, long) })
	if count := got.Successes.Latency.ITL.Count; count != 2*(long.Outputs-1) {
		t.Errorf("%d gaps, want %d", count, 2*(long.Outputs-1))
	}
}

func TestGate(t *testing.T) {
	fast, slow := success(20*ms), success(450*ms)
	late, frozen := fast, fast
	late.ScheduleDelay, frozen.Untimed = 300*ms, true
	waiting := slow
	waiting.Lost, waiting.LostByTTFT = 440*ms, 440*ms
	unmeasurable := loadgen.Result{Outcome: loadgen.Success, Duration: 90 * ms, OutputTokens: 2, Remarks: []loadgen.Remark{loadgen.RemarkFiltered}}
	for name, test := range map[string]struct {
		strict   bool
		play     func(*sender)
		result   Result
		standing Standing
		problem  string
	}{
		"459 show a p99":        {true, func(s *sender) { s.send(459, fast) }, Passed, sloMet, ""},
		"458 do not":            {false, func(s *sender) { s.send(458, fast) }, Passed, tooFewSamples, ""},
		"which strict fails":    {true, func(s *sender) { s.send(458, fast) }, Missed, tooFewSamples, ""},
		"a miss takes more":     {false, func(s *sender) { s.send(500, fast).send(1, slow) }, Passed, tooFewSamples, ""},
		"exactly the objective": {false, func(s *sender) { s.send(99, fast).send(1, slow) }, Passed, tooFewSamples, ""},
		"just short of it":      {false, func(s *sender) { s.send(98, fast).send(1, slow) }, Missed, SLOMissed, ""},
		"errors miss":           {false, func(s *sender) { s.send(9, fast).send(1, failure(loadgen.ClassServerError)) }, Missed, SLOMissed, ""},
		"nothing sent":          {false, func(*sender) {}, Failed, tooFewSamples, "no request was measured"},
		"nothing succeeded":     {false, func(s *sender) { s.send(9, failure(loadgen.ClassConnect)) }, Failed, SLOMissed, "9 ended in connect: no luck"},
		"one refused key":       {false, func(s *sender) { s.send(999, fast).send(1, failure(loadgen.ClassAuth)) }, Failed, sloMet, "refused the credentials"},
		"one skipped send":      {false, func(s *sender) { s.send(999, fast).Skipped(loadgen.SkipBudget, 1) }, Failed, sloMet, "budget"},
		"a backoff":             {false, func(s *sender) { s.send(999, fast).Skipped(loadgen.SkipBackoff, 1) }, Failed, sloMet, "back off"},
		"one incomplete":        {false, func(s *sender) { s.send(999, fast).send(1, loadgen.Result{Outcome: loadgen.Incomplete}) }, Failed, sloMet, "incomplete"},
		"a few late sends":      {false, func(s *sender) { s.send(950, fast).send(50, late) }, Passed, sloMet, ""},
		"a late client":         {false, func(s *sender) { s.send(949, slow).send(51, late) }, Failed, SLOMissed, "not offered on time"},
		"a frozen client":       {false, func(s *sender) { s.send(999, fast).send(1, frozen) }, Failed, sloMet, "frozen"},
		"nothing to judge":      {false, func(s *sender) { s.send(999, unmeasurable) }, Failed, tooFewSamples, "could not judge"},
		"a throttled client":    {false, func(s *sender) { s.send(900, fast).send(100, waiting) }, Failed, sloMet, "kept waiting"},
		"one that hardly was":   {false, func(s *sender) { s.send(999, fast).send(1, waiting) }, Passed, sloMet, ""},
		"one slow body":         {false, func(s *sender) { s.send(9, loadgen.Result{Outcome: loadgen.Success, Duration: time.Second}) }, Missed, SLOMissed, ""},
	} {
		got := oneStage(Options{Strict: test.strict}, test.play)
		if got.Result != test.result || got.SLOs[0].Standing != test.standing || !strings.Contains(strings.Join(got.Problems, "\n"), test.problem) {
			t.Errorf("%s: %s and %s with problems %q; want %s and %s with %q", name, got.Result, got.SLOs[0].Standing, got.Problems, test.result, test.standing, test.problem)
		}
	}
}

func TestSamplesNeededFollowsTheBinomial(t *testing.T) {
	chanceOfSoFew := func(objective float64, misses, n int) (sum float64) {
		term := math.Pow(objective, float64(n))
		for k := range misses + 1 {
			sum += term
			term *= float64(n-k) / float64(k+1) * (1 - objective) / objective
		}
		return sum
	}
	for _, objective := range []float64{0.5, 0.9, 0.99, 0.999} {
		for _, misses := range []int{0, 1, 2, 10, 100} {
			n := stats.SamplesNeeded(objective, misses)
			if chanceOfSoFew(objective, misses, n) > 0.01 || chanceOfSoFew(objective, misses, n-1) <= 0.01 {
				t.Errorf("%d is not the least that shows %v with %d misses", n, objective, misses)
			}
		}
	}
}

func TestAMissIsNotDiluted(t *testing.T) {
	t.Run("by an easier stage", func(t *testing.T) {
		run := NewRun(Options{Kind: KindStages})
		for _, count := range []int{5, 5000} {
			meter := run.BeginStage(tenASecond)
			open(meter, flowOf("t", "m")).send(count, success(ms)).send(1, success(time.Second))
			run.EndStage(meter, nil)
		}
		if got := run.Report(nil); got.Result != Missed || got.SLOs[0].Stage != 0 || got.Successes.Count != 5007 {
			t.Errorf("%s by stage %d of %d requests", got.Result, got.SLOs[0].Stage, got.Successes.Count)
		}
	})
	for shared, want := range map[bool]Result{false: Missed, true: Passed} {
		run := NewRun(Options{Kind: KindStages, SharedLoad: shared})
		meter := run.BeginStage(tenASecond)
		open(meter, flowOf("a", "m")).send(5000, success(ms))
		open(meter, flowOf("b", "m")).send(5, success(time.Second))
		run.EndStage(meter, nil)
		if got := run.Report(nil); got.Result != want || got.Targets["b"].Successes.Count != 5 {
			t.Errorf("with a shared load %v: %s, want %s", shared, got.Result, want)
		}
	}
}

func TestADeadTargetOrModelFailsTheRun(t *testing.T) {
	for _, dead := range []loadgen.Flow{{Target: "b", Profile: "p"}, {Target: "a", Profile: "p", Model: "lora"}} {
		run := NewRun(Options{Kind: KindStages})
		meter := run.BeginStage(tenASecond)
		open(meter, loadgen.Flow{Target: "a", Profile: "p", Model: "m"}).send(50, success(ms))
		open(meter, dead).send(5, failure(loadgen.ClassClientError))
		run.EndStage(meter, nil)
		if got := run.Report(nil); got.Result != Failed {
			t.Errorf("%+v never answered, and the run %s", dead, got.Result)
		}
	}
}

func TestAServerCannotAddModelsWithoutEnd(t *testing.T) {
	run := NewRun(Options{Kind: KindStages})
	meter := run.BeginStage(tenASecond)
	for i := range maxFlows + 10 {
		open(meter, flowOf("t", strconv.Itoa(i))).send(1, success(ms))
	}
	if models := run.EndStage(meter, nil).Models; len(models) != maxFlows+1 || models["(other)"].Successes.Count != 10 {
		t.Errorf("%d models, with %d requests in the last", len(models), models["(other)"].Successes.Count)
	}
}

func TestCapacityIsTheHighestRateBelowEveryMiss(t *testing.T) {
	run := NewRun(Options{Kind: KindSearch})
	for rate, result := range map[float64]loadgen.Result{1: success(ms), 2: success(ms), 3: success(time.Second), 4: success(ms), 8: failure(loadgen.ClassTimeout)} {
		meter := run.BeginStage(Load{Rate: rate})
		open(meter, flowOf("t", "m")).send(10, result)
		run.EndStage(meter, nil)
	}
	got := run.Report(nil)
	if want := (Capacity{"interactive", 2, 3}); got.Capacity[0] != want || got.Result != Passed || got.Stages[got.SLOs[0].Stage].Load.Rate != 2 {
		t.Errorf("%+v and %s, want %+v and passed; %+v", got.Capacity, got.Result, want, got.SLOs)
	}
}

func TestAnAccuracyPassStaysOutOfTheFigures(t *testing.T) {
	run := NewRun(Options{Kind: KindStages})
	meter, flow := run.BeginAccuracy(Load{Concurrency: 4}), flowOf("t", "m")
	flow.Checks = []string{"exact_match"}
	answers := open(meter, flow).send(1, failure(loadgen.ClassTimeout))
	for verdict, count := range map[datasets.Verdict]int{"pass": 6, "fail": 1, "inconclusive": 1} {
		result := success(time.Minute)
		result.Checks = []datasets.Verdict{verdict}
		answers.send(count, result)
	}
	run.EndAccuracy(meter)
	got := run.Report(nil)
	if a := got.Accuracy[0]; *a.Ratio != 0.75 || a.Unanswered != 1 || a.Inconclusive != 1 || got.LoadSummary.Count != 0 || got.Result != Passed {
		t.Errorf("%+v, with %d requests in the figures and the result %s", a, got.LoadSummary.Count, got.Result)
	}
}

func BenchmarkRecord(b *testing.B) {
	heap := func() float64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return float64(memory.HeapAlloc)
	}
	random, before := rand.New(rand.NewPCG(1, 2)), heap()
	meter := NewRun(Options{}).BeginStage(tenASecond)
	requests := open(meter, flowOf("t", "m"))
	for b.Loop() {
		result := success(time.Duration(1e8 * math.Exp(random.NormFloat64())))
		result.TPOT = time.Duration(1e7 * math.Exp(random.NormFloat64()))
		requests.send(1, result)
	}
	b.ReportMetric((heap()-before)/1024, "KiB-kept")
	runtime.KeepAlive(meter)
}
