package collector

import (
	"math"
	"sync"
	"sync/atomic"

	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/collector/internal/work"
	"github.com/llmload/llmload/internal/catalog"
)

// seriesKey names a series. own holds the values of the last labels of its metric.
type seriesKey struct {
	metric *catalog.Metric
	scope  string
	own    struct{ first, second string }
}

func keyOf(metric *catalog.Metric, shared scope, own []string) seriesKey {
	key := seriesKey{metric: metric, scope: shared.key}
	if len(own) > 0 {
		key.own.first = own[0]
	}
	if len(own) > 1 {
		key.own.second = own[1]
	}
	return key
}

// series is one exported series, which lasts while any flow holds it. Its labels are built once.
type series struct {
	key     seriesKey
	family  *family
	labels  []*dto.LabelPair
	holders int // Traffic.mu guards it

	// The attached series are few, and go when this one does.
	attaching sync.Mutex
	attached  []*series

	// The value is the first of these that is set, or else bits.
	histogram *histogram
	summary   *summary
	rates     *rates
	bits      atomic.Uint64
	// With one of these it stands for several series, which are made at each scrape.
	meter      *work.Meter
	identities *identities
	lookout    *lookout
	failures   *failures
	// With this it stands for none.
	recent *recentFailures
}

// exportPart gives one of the series that s stands for.
func (s *series) exportPart(out sink, value float64, own ...string) {
	out(s.family, sample{labels: labelsOf(s.key.metric, s.labels, own...), value: value})
}

func (s *series) set(value float64) { s.bits.Store(math.Float64bits(value)) }

func (s *series) add(delta float64) {
	for {
		old := s.bits.Load()
		if s.bits.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+delta)) {
			return
		}
	}
}

// export gives the series as it is now, or nothing if it cannot be read.
func (s *series) export(out sink) {
	now := sample{labels: s.labels}
	switch {
	case s.histogram != nil:
		counts, err := s.histogram.snapshot()
		if err != nil {
			return
		}
		now.distribution = &dto.Metric{Histogram: counts}
	case s.summary != nil:
		now.distribution = &dto.Metric{Summary: s.summary.snapshot()}
	case s.rates != nil:
		now.value = s.rates.total()
	default:
		now.value = math.Float64frombits(s.bits.Load())
	}
	out(s.family, now)
}
