package pace

import (
	"math"
	"time"
)

// curve is a rate over time: straight pieces that repeat. Times are seconds from the start.
type curve struct {
	pieces []piece
	// seconds and sends are the totals of one cycle.
	seconds, sends float64
}

type piece struct {
	seconds, from, to float64
}

func (p piece) slope() float64 { return (p.to - p.from) / p.seconds }

func (p piece) sendsBy(t float64) float64 { return (p.from + p.slope()*t/2) * t }

// Stage holds a rate for Duration. In its first Ramp, it moves there from the rate of the stage before.
type Stage struct {
	Rate           float64
	Ramp, Duration time.Duration
}

func newCurve(stages []Stage) curve {
	var c curve
	previous := 0.0
	for _, stage := range stages {
		rate := stage.Rate
		ramp := piece{stage.Ramp.Seconds(), previous, rate}
		steady := piece{(stage.Duration - stage.Ramp).Seconds(), rate, rate}
		for _, p := range []piece{ramp, steady} {
			if p.seconds > 0 {
				c.pieces = append(c.pieces, p)
				c.seconds += p.seconds
				c.sends += p.sendsBy(p.seconds)
			}
		}
		previous = rate
	}
	return c
}

// at returns the rate at time t, and the sends expected until then.
func (c curve) at(t float64) (rate, sends float64) {
	cycles := math.Floor(t / c.seconds)
	t, sends = t-cycles*c.seconds, cycles*c.sends
	for _, p := range c.pieces {
		if t < p.seconds {
			return p.from + p.slope()*t, sends + p.sendsBy(t)
		}
		t, sends = t-p.seconds, sends+p.sendsBy(p.seconds)
	}
	return c.pieces[0].from, sends
}

// timeOf is the inverse of at's second result. A send at the edge of a pause goes after the pause.
func (c curve) timeOf(sends float64) float64 {
	const rounding = 1e-9
	cycles := math.Floor((sends + rounding) / c.sends)
	t, sends := cycles*c.seconds, sends-cycles*c.sends
	for _, p := range c.pieces {
		whole := p.sendsBy(p.seconds)
		switch {
		case whole == 0 || sends+min(rounding, whole/2) >= whole:
			t, sends = t+p.seconds, sends-whole
		case sends <= 0:
			return t
		default:
			// The root of the quadratic, in the form that also holds for a slope of zero.
			return t + 2*sends/(p.from+math.Sqrt(max(0, p.from*p.from+2*p.slope()*sends)))
		}
	}
	return t
}

func (c curve) peak() float64 {
	peak := 0.0
	for _, p := range c.pieces {
		peak = max(peak, p.to)
	}
	return peak
}
