package loadgen

import (
	"cmp"
	"math"
	"math/rand/v2"
	"time"

	"github.com/llmload/llmload/datasets"
)

// pacer plans sends. It reads no clock: times count from the start of the load, and never go back.
type pacer interface {
	// next returns the time of the next send, and its lengths if a trace sets them.
	next() (time.Duration, *datasets.TraceRow)
	// The rest may be called at any time, from any goroutine.
	rateAt(time.Duration) float64
	rates() (mean, peak float64)
	// cycle is the time after which stages or a trace repeat, or zero for a steady rate.
	cycle() time.Duration
}

// never stands for a time too far off to hold.
const never = 100 * 365 * 24 * time.Hour

func fromSeconds(seconds float64) time.Duration {
	return time.Duration(math.Round(min(seconds, never.Seconds()) * float64(time.Second)))
}

// ratePacer draws gaps with a mean of one send, and stretches them over a curve. So every kind of
// gap follows every ramp exactly.
type ratePacer struct {
	curve  curve
	staged bool
	gap    func() float64
	// planned and upcoming are the places on the curve of the send last returned, and the one after.
	planned, upcoming float64
}

// newRatePacer plans the given share of a load. Its first send comes after phase mean gaps.
func newRatePacer(load Load, share, phase float64, random *rand.Rand) *ratePacer {
	p := &ratePacer{curve: newCurve(load, share), staged: len(load.Stages) > 0, upcoming: phase}
	switch shape := cmp.Or(load.Burstiness, 1); load.Kind() {
	case LoadConstant:
		p.gap = func() float64 { return 1 }
	case LoadGamma:
		p.gap = func() float64 { return gamma(random, shape) / shape }
	default:
		p.gap = random.ExpFloat64
	}
	return p
}

func (p *ratePacer) next() (time.Duration, *datasets.TraceRow) {
	p.planned, p.upcoming = p.upcoming, p.upcoming+p.gap()
	return fromSeconds(p.curve.timeOf(p.planned)), nil
}

// phaseAt returns how many mean gaps were left, at elapsed, until the send last returned.
func (p *ratePacer) phaseAt(elapsed time.Duration) float64 {
	_, sends := p.curve.at(max(0, elapsed.Seconds()))
	return max(0, p.planned-sends)
}

func (p *ratePacer) rateAt(elapsed time.Duration) float64 {
	rate, _ := p.curve.at(max(0, elapsed.Seconds()))
	return rate
}

func (p *ratePacer) rates() (mean, peak float64) {
	return p.curve.sends / p.curve.seconds, p.curve.peak()
}

func (p *ratePacer) cycle() time.Duration {
	if !p.staged {
		return 0
	}
	return fromSeconds(p.curve.seconds)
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

// tracePacer replays one shard's rows of a trace, over and over.
type tracePacer struct {
	rows          []datasets.TraceRow
	speed, period float64
	sent, stride  int
}

func newTracePacer(load Load, rows []datasets.TraceRow, shard Shard) *tracePacer {
	speed := cmp.Or(load.Speed, 1)
	// A mean gap joins the end to the start. The floor keeps a trace with no length from spinning.
	span := rows[len(rows)-1].At.Seconds() / speed
	period := span + span/float64(max(1, len(rows)-1))
	if span < minStage.Seconds() {
		period = 1
	}
	return &tracePacer{rows: rows, speed: speed, period: period, sent: shard.Index, stride: shard.Count}
}

func (p *tracePacer) next() (time.Duration, *datasets.TraceRow) {
	cycles, row := p.sent/len(p.rows), &p.rows[p.sent%len(p.rows)]
	p.sent += p.stride
	return fromSeconds(float64(cycles)*p.period + row.At.Seconds()/p.speed), row
}

func (p *tracePacer) rateAt(time.Duration) float64 {
	return float64(len(p.rows)) / p.period / float64(p.stride)
}

func (p *tracePacer) rates() (mean, peak float64) { return p.rateAt(0), p.rateAt(0) }

func (p *tracePacer) cycle() time.Duration { return fromSeconds(p.period) }

// newPacer returns the pacer for a shard's part of a load, or nil for a load of fixed concurrency.
func newPacer(load Load, trace []datasets.TraceRow, shard Shard, phase float64, stream uint64) pacer {
	switch load.Kind() {
	case LoadConcurrency:
		return nil
	case LoadTrace:
		return newTracePacer(load, trace, shard)
	}
	random := rand.New(rand.NewPCG(cmp.Or(load.Seed, rand.Uint64()), stream+uint64(shard.Index)))
	return newRatePacer(load, 1/float64(shard.Count), phase, random)
}
