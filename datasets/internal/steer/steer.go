// Package steer learns how a server counts tokens from the counts that it reports.
//
// The model is tokens = overhead + slope × bytes, where the overhead is the chat template and any
// images. A Kalman filter fits it: unlike a feedback loop, that doesn't care how many requests are in
// flight, in what order they end, or whether their lengths differ.
package steer

import "math"

const (
	// MaxBytesPerToken bounds a prompt's growth whatever the server says. It is twice what real
	// tokenizers reach on generated text, so a count that implies more is of a prompt that was cut.
	MaxBytesPerToken = 12
	minSlope         = 1.0 / MaxBytesPerToken
	maxSlope         = 2.0

	slopeDoubt = 0.3
	// drift is the relative change allowed for between two counts. It keeps the filter learning.
	drift = 0.002
	// A count this many deviations from its prediction is set aside. Several such in a row mean that
	// the server has changed.
	outlierDeviations = 5
	outliersToRestart = 3
)

// Guess is what is believed before the server has said anything.
type Guess struct {
	BytesPerToken float64
	// Overhead is in tokens, and OverheadDoubt is its standard deviation.
	Overhead, OverheadDoubt float64
	// Scatter is the relative standard deviation of the counts of texts of one size.
	Scatter float64
}

// Counter predicts one server's token counts. It is not safe for concurrent use.
type Counter struct {
	guess           Guess
	overhead, slope float64
	// The covariance of the two estimates.
	overheadVariance, slopeVariance, covariance float64

	outliers    int
	steadySlope float64
	ceiling     ceiling
}

// New returns a Counter that starts from guess.
func New(guess Guess) Counter {
	c := Counter{guess: guess}
	c.restart()
	c.steadySlope = c.slope
	return c
}

func (c *Counter) restart() {
	c.overhead, c.slope = c.guess.Overhead, 1/c.guess.BytesPerToken
	c.overheadVariance, c.slopeVariance, c.covariance = square(c.guess.OverheadDoubt), square(slopeDoubt), 0
	c.outliers = 0
}

// Tokens predicts the count of a prompt of size bytes.
func (c *Counter) Tokens(size int) int {
	return max(1, int(math.Round(c.overhead+c.slope*float64(size))))
}

// Bytes is the size of a prompt that will be counted as tokens.
func (c *Counter) Bytes(tokens int) int {
	return int(min(max((float64(tokens)-c.overhead)/c.slope, 0), float64(tokens)*MaxBytesPerToken))
}

// PartBytes is the size of a part of a prompt. It moves only when it is well off, since a shared
// prefix that changes with each count would miss the cache that it is there to hit.
func (c *Counter) PartBytes(tokens int) int {
	if math.Abs(c.steadySlope/c.slope-1) > 0.05 {
		c.steadySlope = c.slope
	}
	return int(float64(tokens) / c.steadySlope)
}

// Learn takes the server's count of a prompt of size bytes.
func (c *Counter) Learn(size, count int) {
	bytes, tokens := float64(size), float64(count)
	if count <= 0 || tokens > bytes*maxSlope+c.guess.Overhead+20*c.guess.OverheadDoubt {
		return
	}
	if c.ceiling.discover(bytes, tokens, c.guess.Scatter) {
		c.restart()
	}
	if tokens < bytes*minSlope {
		return
	}
	if c.ceiling.reached(tokens) {
		// The true count is at least this: a reason to shorten prompts, never to lengthen them.
		c.slope = min(max(c.slope, (tokens-c.overhead)/bytes), maxSlope)
		return
	}
	if c.update(bytes, tokens) {
		c.outliers = 0
	} else if c.outliers++; c.outliers == outliersToRestart {
		c.restart()
		c.update(bytes, tokens)
	}
}

// update is one step of the filter. It reports false, and changes nothing, for an outlier.
func (c *Counter) update(bytes, tokens float64) bool {
	overheadVariance := c.overheadVariance + square(drift*c.overhead)
	slopeVariance := c.slopeVariance + square(drift*c.slope)
	withOverhead := overheadVariance + c.covariance*bytes
	withSlope := c.covariance + slopeVariance*bytes
	predicted := c.overhead + c.slope*bytes
	// Scatter is scaled by the prediction, since scaling by the count would give low counts more weight.
	variance := withOverhead + withSlope*bytes + square(2+c.guess.Scatter*max(predicted, tokens/2))

	miss := tokens - predicted
	if square(miss) > square(outlierDeviations)*variance {
		return false
	}
	c.overhead += miss * withOverhead / variance
	c.slope += miss * withSlope / variance
	c.overheadVariance = overheadVariance - square(withOverhead)/variance
	c.slopeVariance = slopeVariance - square(withSlope)/variance
	c.covariance -= withOverhead * withSlope / variance

	// A slope out of bounds turns about this count, so that the prediction here stays as fitted.
	bounded := min(max(c.slope, minSlope), maxSlope)
	c.overhead += (c.slope - bounded) * bytes
	c.slope = bounded
	return true
}

func square(x float64) float64 { return x * x }
