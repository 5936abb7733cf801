package collector

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/work"
	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/config"
)

// Traffic exports what an engine observes. It is a loadgen.Observer, and an unchecked
// prometheus.Collector. A series lasts while any flow has it: it carries on through a reload, and
// goes when its last flow has drained.
type Traffic struct {
	descs map[*catalog.Metric]*prometheus.Desc

	mu     sync.Mutex
	config HistogramConfig
	edges  map[*catalog.Metric][]float64
	series map[seriesKey]*series
	loads  Loads
}

// New returns a Traffic with no series yet.
func New(config HistogramConfig) *Traffic {
	t := &Traffic{descs: make(map[*catalog.Metric]*prometheus.Desc), series: make(map[seriesKey]*series)}
	for _, metric := range catalog.All() {
		t.descs[metric] = prometheus.NewDesc(metric.Name, metric.Help, nil, nil)
	}
	t.Configure(config, nil)
	return t
}

// Configure sets the form of all histograms, whose default edges include the SLOs' limits.
// No count is lost.
func (t *Traffic) Configure(config HistogramConfig, slos []config.SLO) {
	edges := config.edges(slos)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.config, t.edges = config, edges
	for key, s := range t.series {
		if s.histogram != nil {
			s.histogram.reform(config, edges[key.metric])
		}
	}
}

// hold returns a series, which it makes if no one else holds it.
func (t *Traffic) hold(metric *catalog.Metric, shared scope, own ...string) *series {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, _ := t.find(metric, shared, own)
	s.holders++
	return s
}

// attach returns a series that lasts as long as anchor, which the caller holds.
func (t *Traffic) attach(anchor *series, metric *catalog.Metric, shared scope, own ...string) *series {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, made := t.find(metric, shared, own)
	if made {
		anchor.attached = append(anchor.attached, s)
	}
	return s
}

func (t *Traffic) find(metric *catalog.Metric, shared scope, own []string) (s *series, made bool) {
	key := seriesKey{metric: metric, scope: shared.key}
	copy(key.own[:], own)
	if s = t.series[key]; s != nil {
		return s, false
	}
	s = newSeries(key, t.descs[metric], shared, own)
	switch {
	case metric.Type == catalog.Histogram:
		s.histogram = newHistogram(t.config, t.edges[metric])
	case metric == catalog.Work:
		s.meter = new(work.Meter)
	case metric == catalog.Blind:
		s.lookout = &lookout{flows: make(map[*recorder]func() []loadgen.Sight)}
	case metric == catalog.ServedInfo:
		s.identities = &identities{seen: make(map[[2]string]time.Time)}
	}
	t.series[key] = s
	return s, true
}

func (t *Traffic) release(held []*series) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range held {
		if s.holders--; s.holders == 0 {
			for _, gone := range append(s.attached, s) {
				delete(t.series, gone.key)
			}
		}
	}
}

// Describe sends nothing: label names depend on the config.
func (*Traffic) Describe(chan<- *prometheus.Desc) {}

// Collect sends every series.
func (t *Traffic) Collect(out chan<- prometheus.Metric) {
	t.mu.Lock()
	all := slices.AppendSeq(make([]*series, 0, len(t.series)), maps.Values(t.series))
	t.mu.Unlock()
	for _, s := range all {
		switch {
		case s.meter != nil:
			s.collectWork(out)
		case s.lookout != nil:
			t.collectSights(s, out)
		case s.identities != nil:
			s.collectIdentities(out)
		default:
			out <- s
		}
	}
}
