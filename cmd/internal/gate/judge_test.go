package gate

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

// server is a simulation, whose times have 15% of noise.
type server struct {
	slower, failing, wrong float64
	tokens                 int
}

func (s server) answer(random *rand.Rand, load float64) *loadgen.Result {
	took := func() time.Duration {
		return time.Duration(1e8 * load * (1 + s.slower) * math.Exp(0.15*random.NormFloat64()))
	}
	r := &loadgen.Result{Outcome: loadgen.Success, TTFT: took(), TPOT: took(), OutputTokens: s.tokens, Checks: []datasets.Verdict{datasets.Pass}}
	if random.Float64() < s.failing {
		r.Outcome = loadgen.Failure
	} else if random.Float64() < s.wrong {
		r.Checks[0] = datasets.Fail
	}
	return r
}

func TestTheErrorRatesHoldThoughItLooksAfterEachPair(t *testing.T) {
	const runs = 200
	good := server{tokens: 64, wrong: 0.02}
	for name, test := range map[string]struct {
		candidate server
		right     Verdict
		// most is how many runs may give another verdict, or none.
		most, undecided int
	}{
		"the same":             {good, NoWorse, 2, 0},
		"faster":               {server{slower: -0.2, tokens: 64}, NoWorse, 0, 0},
		"slower by the margin": {server{slower: 0.05, tokens: 64, wrong: 0.02}, Worse, 2, runs},
		"15% slower":           {server{slower: 0.15, tokens: 64}, Worse, 0, 0},
		"failing 3%":           {server{failing: 0.03, tokens: 64}, Worse, 0, 0},
		"often wrong":          {server{wrong: 0.2, tokens: 64}, Worse, 0, 0},
		"one token":            {server{tokens: 1}, Worse, 0, 0},
	} {
		random, verdicts := rand.New(rand.NewPCG(1, 2)), map[Verdict]int{}
		for range runs {
			judge := NewJudge(0.05, 1, 1)
			for i := 0; i < 1200 && judge.Verdict() == Undecided; i++ {
				load := 1.5 + math.Sin(float64(i)/30)
				judge.Add(loadgen.Flow{Streamed: true, Checks: []string{"c"}}, true, good.answer(random, load), test.candidate.answer(random, load))
			}
			verdicts[judge.Verdict()]++
		}
		if runs-verdicts[test.right]-verdicts[Undecided] > test.most || verdicts[Undecided] > test.undecided {
			t.Errorf("%s: %v", name, verdicts)
		}
		t.Log(name, verdicts)
	}
}
