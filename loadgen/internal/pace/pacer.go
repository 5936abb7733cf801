// Package pace says when to send. It reads no clock and knows of no server: times count from the
// start of a load, and never go back.
package pace

import (
	"math"
	"math/rand/v2"
	"time"
)

// Pacer plans sends.
type Pacer interface {
	// Next returns the time of the next send, and its row if it is one of a trace.
	Next() (at time.Duration, row int)
	// The rest may be called at any time, from any goroutine.
	RateAt(time.Duration) float64
	Rates() (mean, peak float64)
	// Cycle is the time after which the stages or the trace repeat.
	Cycle() time.Duration
}

// Never stands for a time too far off to hold.
const Never = 100 * 365 * 24 * time.Hour

func fromSeconds(seconds float64) time.Duration {
	return time.Duration(math.Round(min(seconds, Never.Seconds()) * float64(time.Second)))
}

// Gaps draws the gaps between sends, with a mean of 1.
type Gaps func() float64

// Even gaps are all the same.
func Even() float64 { return 1 }

// pairGap is the time within a pair: after a GPU has begun the first request, and before a short reply ends.
const pairGap = 50 * time.Millisecond

// Pairs gaps are pairGap and the rest of two mean gaps in turn, at a steady rate.
func Pairs(rate float64) Gaps {
	gap := 2 - min(1, pairGap.Seconds()*rate)
	return func() float64 {
		gap = 2 - gap
		return gap
	}
}

// Gamma gaps are Poisson's at a shape of 1, and burstier below it.
func Gamma(random *rand.Rand, shape float64) Gaps {
	return func() float64 { return gamma(random, shape) / shape }
}

// gamma draws from the gamma distribution of scale 1, by the method of Marsaglia and Tsang.
func gamma(random *rand.Rand, shape float64) float64 {
	if shape < 1 {
		return gamma(random, shape+1) * math.Pow(random.Float64(), 1/shape)
	}
	d := shape - 1.0/3
	for {
		x := random.NormFloat64()
		v := math.Pow(1+x/math.Sqrt(9*d), 3)
		if v > 0 && math.Log(random.Float64()) < x*x/2+d-d*v+d*math.Log(v) {
			return d * v
		}
	}
}

// Rate stretches gaps over a curve, so that every kind of gap follows every ramp exactly.
type Rate struct {
	curve curve
	gaps  Gaps
	// planned and upcoming are the places on the curve of the send last returned, and the one after.
	planned, upcoming float64
}

// NewRate repeats stages, of which one at least has a rate. Its first send comes after phase mean gaps.
func NewRate(stages []Stage, gaps Gaps, phase float64) *Rate {
	return &Rate{curve: newCurve(stages), gaps: gaps, upcoming: phase}
}

// Next is Pacer's.
func (p *Rate) Next() (time.Duration, int) {
	p.planned, p.upcoming = p.upcoming, p.upcoming+p.gaps()
	return fromSeconds(p.curve.timeOf(p.planned)), 0
}

// PhaseAt returns how many mean gaps were left, at elapsed, until the send last returned.
func (p *Rate) PhaseAt(elapsed time.Duration) float64 {
	_, sends := p.curve.at(max(0, elapsed.Seconds()))
	return max(0, p.planned-sends)
}

// RateAt is Pacer's.
func (p *Rate) RateAt(elapsed time.Duration) float64 {
	rate, _ := p.curve.at(max(0, elapsed.Seconds()))
	return rate
}

// Rates is Pacer's.
func (p *Rate) Rates() (mean, peak float64) { return p.curve.sends / p.curve.seconds, p.curve.peak() }

// Cycle is Pacer's.
func (p *Rate) Cycle() time.Duration { return fromSeconds(p.curve.seconds) }

type trace struct {
	times         []time.Duration
	speed, period float64
	sent, stride  int
}

// NewTrace replays times over and over, at speed times their pace. It takes every stride-th row from first.
func NewTrace(times []time.Duration, speed float64, first, stride int) Pacer {
	// A mean gap joins the end to the start. The floor keeps a trace with no length from spinning.
	span := times[len(times)-1].Seconds() / speed
	period := span + span/float64(max(1, len(times)-1))
	if span < time.Millisecond.Seconds() {
		period = 1
	}
	return &trace{times: times, speed: speed, period: period, sent: first, stride: stride}
}

func (p *trace) Next() (time.Duration, int) {
	cycles, row := p.sent/len(p.times), p.sent%len(p.times)
	p.sent += p.stride
	return fromSeconds(float64(cycles)*p.period + p.times[row].Seconds()/p.speed), row
}

func (p *trace) RateAt(time.Duration) float64 {
	return float64(len(p.times)) / p.period / float64(p.stride)
}

func (p *trace) Rates() (mean, peak float64) { return p.RateAt(0), p.RateAt(0) }

func (p *trace) Cycle() time.Duration { return fromSeconds(p.period) }
