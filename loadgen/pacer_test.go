package loadgen

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/seeded"
)

func TestGapsHaveTheirMeanAndSpread(t *testing.T) {
	for _, c := range []struct {
		load      Load
		variation float64
	}{
		{Load{Type: LoadConstant}, 0}, {Load{}, 1}, {Load{Burstiness: 0.25}, 2}, {Load{Burstiness: 4}, 0.5},
	} {
		c.load.Rate, c.load.Seed = 20, 1
		p := newPacer(c.load, nil, wholeShard, 0, 0)
		const n = 100_000
		var squares float64
		last, _ := p.next()
		for range n {
			at, _ := p.next()
			squares += math.Pow((at-last).Seconds()*20-1, 2)
			last = at
		}
		near(t, c.load.Kind()+" rate", n/last.Seconds(), 20, 0.4)
		near(t, c.load.Kind()+" variation", math.Sqrt(squares/n), c.variation, 0.05)
	}
}

func TestStagesRampPauseAndRepeat(t *testing.T) {
	const s = time.Second
	p := newPacer(Load{Type: LoadConstant, Stages: []Stage{{Rate: 10, Ramp: 2 * s, Duration: 3 * s}, {Duration: 2 * s}, {Rate: 3, Duration: s}}}, nil, wholeShard, 0, 0)
	var bySecond [12]int
	for at, _ := p.next(); at < 12*s; at, _ = p.next() {
		bySecond[at/s]++
	}
	if want := [12]int{3, 7, 10, 0, 0, 3, 3, 7, 10, 0, 0, 3}; bySecond != want {
		t.Errorf("sends in each second: got %v, want %v", bySecond, want)
	}
	near(t, "rate on the ramp", p.rateAt(7*s), 5, 1e-9)
	near(t, "rate in the pause", p.rateAt(4*s), 0, 0)
}

func TestAnyStagesArePacedInOrderAndInFull(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		load := Load{Type: LoadConstant}
		for range rapid.IntRange(1, 5).Draw(t, "stages") {
			length := rapid.IntRange(1, 5000).Draw(t, "ms")
			load.Stages = append(load.Stages, Stage{
				Rate: rapid.SampledFrom([]float64{0, 0.1, 1, 7, 100}).Draw(t, "rate"), Duration: time.Duration(length) * ms,
				Ramp: time.Duration(rapid.IntRange(0, length).Draw(t, "ramp")) * ms,
			})
		}
		if load.Validate() != nil {
			return
		}
		p, shape := newPacer(load, nil, wholeShard, 0, 0), newCurve(load, 1)
		var last time.Duration
		for n := range 200 {
			at, _ := p.next()
			if _, due := shape.at(at.Seconds()); at < last || math.Abs(due-float64(n)) > 1e-3 {
				t.Fatalf("send %d at %s, after one at %s, with %v due", n, at, last, due)
			}
			last = at
		}
	})
}

func TestATraceIsSplitSpedUpAndRepeated(t *testing.T) {
	rows := []datasets.TraceRow{{At: 0, PromptTokens: 1}, {At: time.Second, PromptTokens: 2}, {At: 4 * time.Second, PromptTokens: 3}}
	p := newPacer(Load{Path: "trace", Speed: 2}, rows, Shard{Index: 1, Count: 2}, 0, 0)
	for _, want := range []datasets.TraceRow{{At: 500 * ms, PromptTokens: 2}, {At: 3000 * ms, PromptTokens: 1}, {At: 5000 * ms, PromptTokens: 3}} {
		if at, row := p.next(); at != want.At || row.PromptTokens != want.PromptTokens {
			t.Errorf("got row %d at %s, want %+v", row.PromptTokens, at, want)
		}
	}
}
