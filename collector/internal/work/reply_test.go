package work

import (
	"math"
	"slices"
	"testing"

	"github.com/llmload/llmload/internal/catalog"
)

// feed adds a reply forty times, with a load that was read in its middle.
func feed(m *Meter, r Reply, load Load) {
	load.At = r.Middle()
	r.Load = &load
	for range 40 {
		m.Add(&r)
	}
}

// wantMean takes a want of 0 for a measure with no samples.
func wantMean(t *testing.T, m *Meter, measure catalog.Measure, want float64) {
	t.Helper()
	var n, y float64
	for cell, sums := range m.Sums() {
		if cell.Measure == measure {
			n, y = n+sums.N, y+sums.Y
		}
	}
	if got := y / max(n, 1); !(math.Abs(got-want) <= 0.01*want) {
		t.Errorf("%s is %v, want %v", measure, got, want)
	}
}

func TestTheStepIsTheSameAtAnyStreamInterval(t *testing.T) {
	for _, interval := range []int{7, 10, 20, 32} {
		var gaps []float64
		for left := 47; left > 0; left -= interval {
			gaps = append(gaps, 0.01*float64(min(left, interval)))
		}
		var m Meter
		feed(&m, Reply{Gaps: gaps, OutputsPerToken: float64(len(gaps)) / 47}, Load{})
		wantMean(t, &m, catalog.MeasureChunkedStep, 0.01)
		wantMean(t, &m, catalog.MeasureAcceptance, 1)
	}
}

func TestASpeculativeStepIsKeptApartFromItsTokens(t *testing.T) {
	for _, steps := range []int{12, 20, 47} {
		var m Meter
		reply := Reply{Gaps: slices.Repeat([]float64{0.01}, steps), OutputsPerToken: float64(steps) / 47}
		feed(&m, reply, Load{Speculative: true})
		wantMean(t, &m, catalog.MeasureStep, 0.01)
		wantMean(t, &m, catalog.MeasureAcceptance, float64(steps)/47)
	}
}

func TestDraftsInChunksShowOnlyTheTimeForAToken(t *testing.T) {
	var m Meter
	feed(&m, Reply{Gaps: []float64{0.2, 0.2, 0.07}, OutputsPerToken: 3.0 / 47}, Load{Speculative: true})
	wantMean(t, &m, catalog.MeasureBlindStep, 0.01)
	wantMean(t, &m, catalog.MeasureChunkedStep, 0)
	wantMean(t, &m, catalog.MeasureAcceptance, 0)
}

func TestBehindAQueueOnlyAPlainStepCounts(t *testing.T) {
	plain, full := slices.Repeat([]float64{0.01}, 10), slices.Repeat([]float64{0.07}, 37)
	for name, c := range map[string]struct {
		gaps   []float64
		capped bool
		want   float64
	}{
		"every step is full of prefills": {gaps: full},
		"all but one are":                {gaps: slices.Concat(plain[:1], full)},
		"some hold none":                 {gaps: slices.Concat(plain, full), want: 0.01},
		"the batch is at its cap":        {gaps: plain, capped: true, want: 0.01},
	} {
		t.Run(name, func(t *testing.T) {
			var m Meter
			for i := range 20 {
				reply := Reply{Gaps: c.gaps, OutputsPerToken: 1}
				reply.Load = &Load{At: reply.Middle(), Running: 120, Waiting: 50, KVCacheUsage: 0.93}
				if !c.capped {
					reply.Load.Running += float64(i / 2)
				}
				m.Add(&reply)
			}
			wantMean(t, &m, catalog.MeasureStep, c.want)
		})
	}
}

func TestOnlyEarlyHeadersAreTheNetwork(t *testing.T) {
	type times struct{ connect, headers, ttft float64 }
	for name, c := range map[string]struct {
		replies          []times
		load             Load
		network, prefill float64
	}{
		"early":                {replies: []times{{0, 0.005, 0.025}}, network: 0.005, prefill: 0.02},
		"far away":             {replies: []times{{0.05, 0.1, 0.12}}, network: 0.1, prefill: 0.02},
		"with the first token": {replies: []times{{0, 0.3, 0.3}}, prefill: 0.3},
		"three steps before":   {replies: []times{{0, 0.3, 0.33}}, prefill: 0.33},
		"when a slot starts":   {replies: []times{{0, 0.03, 0.3}}, load: Load{HoldsHeaders: true}, prefill: 0.3},
		"a network that slows": {replies: []times{{0, 0.005, 0.025}, {0, 0.305, 0.325}}, network: 0.155, prefill: 0.02},
	} {
		t.Run(name, func(t *testing.T) {
			var m Meter
			for _, r := range c.replies {
				feed(&m, Reply{
					Connect:         r.connect,
					Headers:         r.headers,
					TTFT:            r.ttft,
					Gaps:            slices.Repeat([]float64{0.01}, 20),
					OutputsPerToken: 1,
				}, c.load)
			}
			wantMean(t, &m, catalog.MeasureNetwork, c.network)
			wantMean(t, &m, catalog.MeasureFirstToken, c.prefill)
		})
	}
}
