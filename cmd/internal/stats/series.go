package stats

import (
	"cmp"
	"math"
	"time"
)

// Estimate is a statistic, and how far it would move if the stage were run again.
type Estimate struct {
	Value float64 `json:"value"`
	// LogError is the standard error of the value's logarithm, and so nearly a share of the value.
	LogError float64 `json:"log_standard_error"`
	// Freedom is that error's degrees of freedom, or 0 if the samples were too few to give one.
	Freedom float64 `json:"degrees_of_freedom"`
}

// The keys of a report's estimates are RequestRate, and a latency and a statistic joined by a full stop.
const (
	RequestRate = "requests_per_sec"

	TTFT           = "time_to_first_token"
	TPOT           = "time_per_output_token"
	RequestLatency = "request_latency"

	GeometricMean = "geometric_mean"
	Median        = "median"
	P90           = "p90"
	P99           = "p99"
)

const (
	maxBatches = 48
	minBatches = 8
	// maxCorrelation keeps the error finite for a latency that only ever grows.
	maxCorrelation = 0.95
)

// Series keeps positive values in consecutive batches, which double in size as it grows. Requests
// that share a queue are not independent, so errors come from how the batches differ, not the requests.
type Series struct {
	batches []*batch
	doubled int
}

type batch struct {
	Samples
	logSum float64
}

func (s *Series) batchSize() int { return 1 << s.doubled }

// AddMeasured leaves out a duration of zero.
func (s *Series) AddMeasured(duration time.Duration) {
	if duration <= 0 {
		return
	}
	if len(s.batches) == 0 || s.batches[len(s.batches)-1].Count == s.batchSize() {
		if len(s.batches) == maxBatches {
			s.halve()
		}
		s.batches = append(s.batches, new(batch))
	}
	last := s.batches[len(s.batches)-1]
	last.Add(duration.Seconds())
	last.logSum += math.Log(duration.Seconds())
}

func (s *Series) halve() {
	for i := range maxBatches / 2 {
		first, second := s.batches[2*i], s.batches[2*i+1]
		first.Merge(&second.Samples)
		first.logSum += second.logSum
		s.batches[i] = first
	}
	s.batches = s.batches[:maxBatches/2]
	s.doubled++
}

// mean returns the mean for each sample of what sum adds up in a batch, with its standard error.
func (s *Series) mean(sum func(*batch) float64, minCorrelation float64) (mean, standardError, freedom float64) {
	var total, count float64
	sums := make([]float64, len(s.batches))
	for i, batch := range s.batches {
		sums[i] = sum(batch)
		total += sums[i]
		count += float64(batch.Count)
	}
	mean = total / count
	batches := float64(len(s.batches))
	if batches < minBatches {
		return mean, 0, 0
	}
	var squares, lagged, previous float64
	for i, batch := range s.batches {
		residual := sums[i] - mean*float64(batch.Count)
		squares += residual * residual
		lagged += residual * previous
		previous = residual
	}
	// Near saturation even whole batches are correlated. Treat them as an AR(1) process, whose sample
	// correlation is too low by about (1 + 4r) / n, and count them as that many fewer independent ones.
	correlation := lagged / cmp.Or(squares, 1)
	correlation = min(max(correlation+(1+4*correlation)/batches, minCorrelation), maxCorrelation)
	independent := max(batches*(1-correlation)/(1+correlation), 2)
	variance := squares / (count * count) * batches / (independent - 1)
	return mean, math.Sqrt(variance), min(independent, batches) - 1
}

// quantile finds the error of the share of samples above the quantile, and reads off the values that
// far to either side (Woodruff's method). It assumes nothing about the distribution's shape.
func (s *Series) quantile(all *Samples, q float64) Estimate {
	const reach = 2
	value := all.Quantile(q)
	_, shareError, freedom := s.mean(func(b *batch) float64 { return b.countAbove(value) }, 0)
	shareError = max(shareError, math.Sqrt(q*(1-q)/float64(all.Count)))
	low, high := q-reach*shareError, q+reach*shareError
	if freedom == 0 || low <= 0 || high >= 1 {
		return Estimate{Value: value}
	}
	return Estimate{value, max(math.Log(all.Quantile(high)/all.Quantile(low))/(2*reach), sketchAccuracy), freedom}
}

// EstimateLatency adds the statistics of s, under name.
func (s *Series) EstimateLatency(name string, into map[string]Estimate) {
	if len(s.batches) == 0 {
		return
	}
	logMean, logError, freedom := s.mean(func(b *batch) float64 { return b.logSum }, 0)
	into[name+"."+GeometricMean] = Estimate{math.Exp(logMean), logError, freedom}
	var all Samples
	for _, batch := range s.batches {
		all.Merge(&batch.Samples)
	}
	into[name+"."+Median] = s.quantile(&all, 0.5)
	for statistic, q := range map[string]float64{P90: 0.9, P99: 0.99} {
		// A tail that comes from one busy spell looks steady within it. It is no surer than the level that it sits on.
		tail := s.quantile(&all, q)
		if tail.Freedom > 0 {
			tail.LogError, tail.Freedom = max(tail.LogError, logError), min(tail.Freedom, freedom)
		}
		into[name+"."+statistic] = tail
	}
}

// EstimateRate takes s as the gaps between the ends of requests.
func (s *Series) EstimateRate(rate float64, into map[string]Estimate) {
	if len(s.batches) == 0 || rate == 0 {
		return
	}
	// Requests end in waves, so a long gap is made up for by short ones, and the rate is surer than the gaps.
	const waveCorrelation = -0.5
	gap, gapError, freedom := s.mean(func(b *batch) float64 { return b.Sum }, waveCorrelation)
	into[RequestRate] = Estimate{rate, gapError / gap, freedom}
}
