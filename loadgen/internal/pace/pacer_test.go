package pace

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/llmload/llmload/internal/testkit"
)

const ms = time.Millisecond

func TestGapsHaveTheirMeanAndSpread(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for variation, gaps := range map[float64]Gaps{0: Even, 1: Gamma(random, 1), 2: Gamma(random, 0.25), 0.5: Gamma(random, 4)} {
		p := NewRate([]Stage{{Rate: 20, Duration: time.Second}}, gaps, 0)
		const n = 200_000
		var squares float64
		last, _ := p.Next()
		for range n {
			at, _ := p.Next()
			squares += math.Pow((at-last).Seconds()*20-1, 2)
			last = at
		}
		if rate, got := n/last.Seconds(), math.Sqrt(squares/n); math.Abs(rate-20) > 0.4 || math.Abs(got-variation) > 0.05 {
			t.Errorf("a rate of %v and a variation of %v, want 20 and %v", rate, got, variation)
		}
	}
}

func TestPairsKeepTheirRate(t *testing.T) {
	for rate, want := range map[float64][]float64{
		0.01: {0, 0.05, 200, 200.05, 400},
		100:  {0, 0.01, 0.02, 0.03, 0.04},
	} {
		pacer := NewRate([]Stage{{Rate: rate, Duration: time.Second}}, Pairs(rate), 0)
		for _, seconds := range want {
			if at, _ := pacer.Next(); math.Abs(at.Seconds()-seconds) > 1e-6 {
				t.Errorf("at a rate of %v, a send came at %v and not %vs", rate, at, seconds)
			}
		}
	}
}

func TestStagesRampPauseAndRepeat(t *testing.T) {
	const s = time.Second
	p := NewRate([]Stage{{Rate: 10, Ramp: 2 * s, Duration: 3 * s}, {Duration: 2 * s}, {Rate: 3, Duration: s}}, Even, 0)
	var bySecond [12]int
	for at, _ := p.Next(); at < 12*s; at, _ = p.Next() {
		bySecond[at/s]++
	}
	if want := [12]int{3, 7, 10, 0, 0, 3, 3, 7, 10, 0, 0, 3}; bySecond != want {
		t.Errorf("sends in each second: got %v, want %v", bySecond, want)
	}
	if _, peak := p.Rates(); p.RateAt(7*s) != 5 || p.RateAt(4*s) != 0 || peak != 10 || p.Cycle() != 6*s {
		t.Errorf("%v on the ramp, %v in the pause, %v at the peak, in a cycle of %s", p.RateAt(7*s), p.RateAt(4*s), peak, p.Cycle())
	}
}

func TestAnyStagesArePacedInOrderAndInFull(t *testing.T) {
	testkit.CheckProperty(t, func(t *rapid.T) {
		var stages []Stage
		for range rapid.IntRange(1, 5).Draw(t, "stages") {
			length := rapid.IntRange(1, 5000).Draw(t, "ms")
			stages = append(stages, Stage{
				Rate: rapid.SampledFrom([]float64{0, 0.1, 1, 7, 100}).Draw(t, "rate"), Duration: time.Duration(length) * ms,
				Ramp: time.Duration(rapid.IntRange(0, length).Draw(t, "ramp")) * ms,
			})
		}
		if !slices.ContainsFunc(stages, func(s Stage) bool { return s.Rate > 0 }) {
			return
		}
		p := NewRate(stages, Even, 0)
		var last time.Duration
		for n := range 200 {
			at, _ := p.Next()
			if _, due := p.curve.at(at.Seconds()); at < last || math.Abs(due-float64(n)) > 1e-3 {
				t.Fatalf("send %d at %s, after one at %s, with %v due", n, at, last, due)
			}
			last = at
		}
	})
}

func TestATraceIsSplitSpedUpAndRepeated(t *testing.T) {
	p := NewTrace([]time.Duration{0, time.Second, 4 * time.Second}, 2, 1, 2)
	for _, want := range [][2]int{{500, 1}, {3000, 0}, {5000, 2}} {
		if at, row := p.Next(); [2]int{int(at / ms), row} != want {
			t.Errorf("got row %d at %s, want %v", row, at, want)
		}
	}
}
