package gate

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

var studyRuns = flag.Int("runs", 20, "how many runs the study makes of each case")

// The study has the command's defaults: its margin, its two profiles, and ten minutes at four pairs a second.
const studyMargin, studyPairs = 0.05, 2400

var studyWorkloads = []workload{
	{name: "default", streamed: true, timed: true, checks: []datasets.CheckConfig{{Method: "degenerate"}}},
	{name: "answers", streamed: true, checks: []datasets.CheckConfig{{Method: "known_answer"}, {Method: "degenerate"}}},
}

// model makes up a server's replies. Its zero value has no noise and no faults.
type model struct {
	// noise is the sigma of a log-normal factor on each time.
	noise float64
	// These are added to a factor of 1.
	slowerTTFT, slowerTPOT float64
	// These are shares of its requests. A late first token and a pause take twenty times as long.
	failing, wrong, unanswered, short, late, pausing float64
}

func (m model) answer(random *rand.Rand, w workload, load float64) reply {
	happens := func(share float64) bool { return share > 0 && random.Float64() < share }
	took := func(usual time.Duration, slower float64) time.Duration {
		return time.Duration(float64(usual) * load * (1 + slower) * math.Exp(m.noise*random.NormFloat64()))
	}
	var r reply
	if happens(m.failing) {
		r.Outcome = loadgen.Failure
		return r
	}
	r.Outcome, r.OutputTokens = loadgen.Success, 128
	r.Checks = slices.Repeat([]datasets.Verdict{datasets.Pass}, len(w.checks))
	r.TTFT, r.TPOT = took(100*time.Millisecond, m.slowerTTFT), took(20*time.Millisecond, m.slowerTPOT)
	r.longestGap = took(40*time.Millisecond, m.slowerTPOT)
	if happens(m.late) {
		r.TTFT *= 20
	}
	if happens(m.pausing) {
		r.longestGap *= 20
	}
	if happens(m.short) {
		r.OutputTokens = 16
	}
	if !w.timed && happens(m.wrong) {
		r.Checks[0] = datasets.Fail
	}
	r.FirstAnswer, r.LastOutput = r.TTFT, r.TTFT+r.TPOT*time.Duration(r.OutputTokens-1)
	r.Duration = r.LastOutput
	if happens(m.unanswered) {
		r.FirstAnswer = 0
	}
	return r
}

// simulate is one run, under a load that the two sides share and that swings fivefold.
func simulate(random *rand.Rand, baseline, candidate model) (verdict Verdict, pairs int) {
	judge := newJudge(studyMargin, studyWorkloads)
	var p pair
	for over := false; !over && pairs < studyPairs; pairs++ {
		w, load := studyWorkloads[pairs%len(studyWorkloads)], 1.5+math.Sin(float64(pairs)/30)
		p = pair{w.name, baseline.answer(random, w, load), candidate.answer(random, w, load)}
		judge.add(&p)
		over, _ = judge.done()
	}
	return judge.Verdict(), pairs
}

func TestBothErrorsStayUnderOnePercentOverAllMeasures(t *testing.T) {
	quiet := model{noise: 0.15, wrong: 0.02}
	noisy := model{noise: 0.3, wrong: 0.05}
	// In rough, every measure has something to go wrong by chance.
	rough := model{noise: 0.4, failing: 0.005, wrong: 0.1, unanswered: 0.02, short: 0.02, late: 0.02, pausing: 0.02}
	but := func(m model, change func(*model)) model {
		change(&m)
		return m
	}
	for _, test := range []struct {
		name                string
		baseline, candidate model
		// wrong is the verdict that is an error. If sure is set, at least 95% of runs must give it.
		wrong, sure Verdict
	}{
		{"the same", quiet, quiet, Worse, noWorse},
		{"the same, and rough", rough, rough, Worse, ""},
		{"the same, and noisy", noisy, noisy, Worse, ""},
		{"20% quicker", quiet, but(quiet, func(m *model) { m.slowerTTFT, m.slowerTPOT = -0.2, -0.2 }), Worse, noWorse},
		{"TTFT at the margin", quiet, but(quiet, func(m *model) { m.slowerTTFT = 0.05 }), noWorse, ""},
		{"TTFT at the margin, and noisy", noisy, but(noisy, func(m *model) { m.slowerTTFT = 0.05 }), noWorse, ""},
		{"TTFT at the margin, and rough", rough, but(rough, func(m *model) { m.slowerTTFT = 0.05 }), noWorse, ""},
		{"TPOT at the margin", quiet, but(quiet, func(m *model) { m.slowerTPOT = 0.05 }), noWorse, ""},
		{"failures at the margin", quiet, but(quiet, func(m *model) { m.failing = 0.01 }), noWorse, ""},
		{"wrong answers at the margin", quiet, but(quiet, func(m *model) { m.wrong = 0.07 }), noWorse, ""},
		{"no answers at the margin", quiet, but(quiet, func(m *model) { m.unanswered = 0.05 }), noWorse, ""},
		{"short replies at the margin", quiet, but(quiet, func(m *model) { m.short = 0.05 }), noWorse, ""},
		{"late first tokens at the margin", quiet, but(quiet, func(m *model) { m.late = 0.025 }), noWorse, ""},
		{"pauses at the margin", quiet, but(quiet, func(m *model) { m.pausing = 0.025 }), noWorse, ""},
		{"TPOT 15% slower", quiet, but(quiet, func(m *model) { m.slowerTPOT = 0.15 }), noWorse, Worse},
		{"3% fail", quiet, but(quiet, func(m *model) { m.failing = 0.03 }), noWorse, Worse},
		{"a sixth late", quiet, but(quiet, func(m *model) { m.late, m.slowerTTFT = 1.0/6, -0.25 }), noWorse, Worse},
	} {
		random, runs := rand.New(rand.NewPCG(1, 2)), float64(*studyRuns)
		verdicts, lengths := map[Verdict]float64{}, []int{}
		for range *studyRuns {
			verdict, pairs := simulate(random, test.baseline, test.candidate)
			verdicts[verdict]++
			lengths = append(lengths, pairs)
		}
		slices.Sort(lengths)
		t.Logf("%-32s passed %6.2f%%  failed %6.2f%%  could not tell %6.2f%%  median pairs %d", test.name,
			100*verdicts[noWorse]/runs, 100*verdicts[Worse]/runs, 100*verdicts[undecided]/runs, lengths[len(lengths)/2])
		if verdicts[test.wrong] > math.Ceil(0.01*runs) || test.sure != "" && verdicts[test.sure] < 0.95*runs {
			t.Errorf("%s: %v", test.name, verdicts)
		}
	}
}
