package collector

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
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
	desc    *prometheus.Desc
	labels  []*dto.LabelPair
	holders int // Traffic.mu guards it

	// The attached series are few, and go when this one does.
	attaching sync.Mutex
	attached  []*series

	// The value is the histogram if there is one, else what read returns if that is set, else bits.
	histogram *histogram
	// With one of these it stands for several series, which are made at each scrape.
	meter      *work.Meter
	identities *identities
	lookout    *lookout
	read       atomic.Pointer[func() float64]
	bits       atomic.Uint64
}

func newSeries(key seriesKey, desc *prometheus.Desc, shared scope, own []string) *series {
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
	return &series{key: key, desc: desc, labels: slices.Clip(labels)}
}

// part is one of the series that s stands for.
func (s *series) part(value float64, own ...string) *series {
	one := newSeries(s.key, s.desc, scope{pairs: s.labels}, own)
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

func (s *series) Desc() *prometheus.Desc { return s.desc }

func (s *series) Write(out *dto.Metric) error {
	value := math.Float64frombits(s.bits.Load())
	if read := s.read.Load(); read != nil {
		value = (*read)()
	}
	var err error
	switch s.key.metric.Type {
	case catalog.Counter:
		out.Counter = &dto.Counter{Value: &value}
	case catalog.Gauge:
		out.Gauge = &dto.Gauge{Value: &value}
	case catalog.Histogram:
		out.Histogram, err = s.histogram.snapshot()
	}
	out.Label = s.labels
	return err
}
