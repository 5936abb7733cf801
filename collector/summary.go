package collector

import (
	"math"
	"slices"
	"sync"
	"time"

	dto "github.com/prometheus/client_model/go"
)

// A summary's median is of the requests that were sent within medianSpan of the latest, and of maxInMedian at most.
// The span is short, so that a rule can take the median of these over any longer one.
const (
	medianSpan  = time.Minute
	maxInMedian = 64
)

// summary has a sum, a count and a median: three series, where buckets that could show as much take forty.
type summary struct {
	mu     sync.Mutex
	sum    float64
	count  uint64
	latest []timedValue
}

type timedValue struct {
	value float64
	// sent is in Unix nanoseconds.
	sent int64
}

// observe does nothing to a nil summary.
func (s *summary) observe(value float64, sent time.Time) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sum += value
	s.count++
	at := sent.UnixNano()
	s.latest = slices.DeleteFunc(s.latest, func(old timedValue) bool { return at-old.sent >= int64(medianSpan) })
	if len(s.latest) == maxInMedian {
		s.latest = slices.Delete(s.latest, 0, 1)
	}
	s.latest = append(s.latest, timedValue{value: value, sent: at})
}

// snapshot has no median before the first value.
func (s *summary) snapshot() *dto.Summary {
	values := make([]float64, 0, maxInMedian)
	s.mu.Lock()
	read := &dto.Summary{SampleSum: new(s.sum), SampleCount: new(s.count)}
	for _, kept := range s.latest {
		values = append(values, kept.value)
	}
	s.mu.Unlock()
	if n := len(values); n > 0 {
		slices.Sort(values)
		// Latencies are skewed, so the middle of two is taken by their ratio.
		median := math.Sqrt(values[(n-1)/2] * values[n/2])
		read.Quantile = []*dto.Quantile{{Quantile: new(0.5), Value: &median}}
	}
	return read
}
