package collector

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/collector/internal/work"
	"github.com/llmload/llmload/internal/catalog"
)

// scope is the labels that many series share.
type scope struct {
	key   string
	pairs []*dto.LabelPair
}

func newScope(labels map[string]string) scope {
	var s scope
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		s.key += name + "\x00" + labels[name] + "\x00"
		s.pairs = append(s.pairs, &dto.LabelPair{Name: &name, Value: new(labels[name])})
	}
	return s
}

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

func newSeries(key seriesKey, of *family, shared scope, own []string) *series {
	labels := slices.Grow(slices.Clip(shared.pairs), len(own))
	if len(own) > 0 {
		names := key.metric.Labels[len(key.metric.Labels)-len(own):]
		for i, value := range own {
			// A target may have had a label of this name before the metric did.
			labels = slices.DeleteFunc(labels, func(pair *dto.LabelPair) bool { return pair.GetName() == names[i] })
			labels = append(labels, &dto.LabelPair{Name: &names[i], Value: &value})
		}
		slices.SortFunc(labels, func(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) })
	}
	return &series{key: key, family: of, labels: slices.Clip(labels)}
}

// part is one of the series that s stands for.
func (s *series) part(value float64, own ...string) *series {
	one := newSeries(s.key, s.family, scope{pairs: s.labels}, own)
	one.set(value)
	return one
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

// read returns the series as it is now, or nil if it cannot be read.
func (s *series) read() *dto.Metric {
	switch {
	case s.histogram != nil:
		counts, err := s.histogram.snapshot()
		if err != nil {
			return nil
		}
		return &dto.Metric{Label: s.labels, Histogram: counts}
	case s.summary != nil:
		return &dto.Metric{Label: s.labels, Summary: s.summary.snapshot()}
	case s.rates != nil:
		return s.family.sample(s.labels, s.rates.total())
	default:
		return s.family.sample(s.labels, math.Float64frombits(s.bits.Load()))
	}
}
