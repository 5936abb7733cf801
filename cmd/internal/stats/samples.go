// Package stats has quantiles in bounded memory, and how sure one can be of them.
package stats

import (
	"math"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
)

// Distribution summarises samples. Count, Mean, Min and Max are exact, and the rest within sketchAccuracy.
type Distribution struct {
	Count  int     `json:"count"`
	Mean   float64 `json:"mean"`
	Min    float64 `json:"min"`
	P01    float64 `json:"p0.1"`
	P1     float64 `json:"p1"`
	P5     float64 `json:"p5"`
	P10    float64 `json:"p10"`
	P25    float64 `json:"p25"`
	Median float64 `json:"median"`
	P75    float64 `json:"p75"`
	P90    float64 `json:"p90"`
	P95    float64 `json:"p95"`
	P99    float64 `json:"p99"`
	P999   float64 `json:"p99.9"`
	Max    float64 `json:"max"`
}

const (
	sketchAccuracy = 0.0025
	// sketchBins spans a ratio of 10^17 at that accuracy, so no real sample is ever collapsed.
	sketchBins = 8192
)

// Samples holds any number of values of 0 or more, in bounded memory. Its zero value is empty.
type Samples struct {
	sketch   *ddsketch.DDSketch
	Count    int
	Sum      float64
	min, max float64
	// fractional is false while every value is whole, as token counts are.
	fractional bool
}

// Add takes a value.
func (s *Samples) Add(value float64) {
	value = max(value, 0)
	if s.sketch == nil {
		// Only the accuracy can be wrong.
		s.sketch, _ = ddsketch.LogCollapsingLowestDenseDDSketch(sketchAccuracy, sketchBins)
		s.min = value
	}
	_ = s.sketch.Add(value) // Only NaN and values near infinity are refused, and no count or time is either.
	s.Count++
	s.Sum += value
	s.min, s.max = min(s.min, value), max(s.max, value)
	s.fractional = s.fractional || value != math.Trunc(value)
}

// AddMeasured leaves out a duration of zero, which was not measured.
func (s *Samples) AddMeasured(duration time.Duration) {
	if duration > 0 {
		s.Add(duration.Seconds())
	}
}

// Merge takes the values of other.
func (s *Samples) Merge(other *Samples) {
	switch {
	case other.Count == 0:
	case s.Count == 0:
		*s = *other
		s.sketch = other.sketch.Copy()
	default:
		_ = s.sketch.MergeWith(other.sketch) // All sketches have the same accuracy.
		s.Count += other.Count
		s.Sum += other.Sum
		s.min, s.max = min(s.min, other.min), max(s.max, other.max)
		s.fractional = s.fractional || other.fractional
	}
}

// Quantile interpolates between the two nearest ranks, as NumPy does.
func (s *Samples) Quantile(q float64) float64 {
	rank, part := math.Modf(q * float64(s.Count-1))
	below := s.atRank(int(rank))
	return below + part*(s.atRank(int(rank)+1)-below)
}

func (s *Samples) atRank(rank int) float64 {
	switch {
	case rank <= 0:
		return s.min
	case rank >= s.Count-1:
		return s.max
	}
	// The half keeps rounding from landing on the rank below.
	value, _ := s.sketch.GetValueAtQuantile((float64(rank) + 0.5) / float64(s.Count-1))
	if !s.fractional {
		value = math.Round(value)
	}
	return min(max(value, s.min), s.max)
}

// countAbove counts the samples over limit.
func (s *Samples) countAbove(limit float64) (above float64) {
	if s.Count == 0 {
		return 0
	}
	s.sketch.ForEach(func(value, count float64) bool {
		if value > limit {
			above += count
		}
		return false
	})
	return above
}

// Distribution is nil if there are no values.
func (s *Samples) Distribution() *Distribution {
	if s.Count == 0 {
		return nil
	}
	return &Distribution{
		Count: s.Count, Mean: s.Sum / float64(s.Count), Min: s.min, Max: s.max,
		P01: s.Quantile(0.001), P1: s.Quantile(0.01), P5: s.Quantile(0.05), P10: s.Quantile(0.1),
		P25: s.Quantile(0.25), Median: s.Quantile(0.5), P75: s.Quantile(0.75), P90: s.Quantile(0.9),
		P95: s.Quantile(0.95), P99: s.Quantile(0.99), P999: s.Quantile(0.999),
	}
}
