package collector

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmload/llmload/collector/internal/work"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/config"
)

// Traffic exports what an engine observes. It is a loadgen.Observer, and an unchecked
// prometheus.Collector. A series lasts while any flow has it: it carries on through a reload, and
// goes when its last flow has drained.
type Traffic struct {
	descs map[*catalog.Metric]*prometheus.Desc

	// forms is replaced and never changed.
	forms atomic.Pointer[histogramForms]

	// mu is held for loops over all series, so no method of a recorder may take it.
	mu     sync.Mutex
	series map[seriesKey]*series
	loads  Loads

	// Recorders only sign out here. Their series go at the next sweep, which precedes every use of series.
	leaving         sync.Mutex
	retired, closed []*recorder
}

// histogramForms is what Configure has set.
type histogramForms struct {
	config HistogramConfig
	edges  map[*catalog.Metric][]float64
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
	forms := &histogramForms{config: config, edges: config.edges(slos)}
	t.mu.Lock()
	defer t.mu.Unlock()
	// This comes first, so that a series attached during the loop is either made in the new form or reformed.
	t.forms.Store(forms)
	for _, s := range t.all() {
		if s.histogram != nil {
			s.histogram.reform(config, forms.edges[s.key.metric])
		}
	}
}

// hold returns a series, which it makes if no one else holds it.
func (t *Traffic) hold(metric *catalog.Metric, shared scope, own ...string) *series {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sweep()
	key := keyOf(metric, shared, own)
	s := t.series[key]
	if s == nil {
		s = t.build(key, shared, own)
		t.series[key] = s
	}
	s.holders++
	return s
}

// attach returns a series that lasts as long as anchor, which the caller holds. It takes only the anchor's lock.
func (t *Traffic) attach(anchor *series, metric *catalog.Metric, shared scope, own ...string) *series {
	key := keyOf(metric, shared, own)
	anchor.attaching.Lock()
	defer anchor.attaching.Unlock()
	for _, s := range anchor.attached {
		if s.key == key {
			return s
		}
	}
	s := t.build(key, shared, own)
	anchor.attached = append(anchor.attached, s)
	return s
}

func (t *Traffic) build(key seriesKey, shared scope, own []string) *series {
	metric := key.metric
	s := newSeries(key, t.descs[metric], shared, own)
	switch {
	case metric.Type == catalog.Histogram:
		forms := t.forms.Load()
		s.histogram = newHistogram(forms.config, forms.edges[metric])
	case metric == catalog.Work:
		s.meter = new(work.Meter)
	case metric == catalog.Blind:
		s.lookout = &lookout{flows: make(map[*recorder]func() []loadgen.Sight)}
	case metric == catalog.ServedInfo:
		s.identities = &identities{seen: make(map[identity]time.Time)}
	}
	return s
}

func (t *Traffic) signOut(list *[]*recorder, r *recorder) {
	t.leaving.Lock()
	defer t.leaving.Unlock()
	*list = append(*list, r)
}

// sweep lets go of the series of the recorders that have signed out. Traffic.mu must be held.
func (t *Traffic) sweep() {
	t.leaving.Lock()
	retired, closed := t.retired, t.closed
	t.retired, t.closed = nil, nil
	t.leaving.Unlock()
	for _, r := range retired {
		r.lookout.remove(r)
		t.release(r.describing)
	}
	for _, r := range closed {
		t.release(r.counting)
	}
}

func (t *Traffic) release(held []*series) {
	for _, s := range held {
		s.holders--
		if s.holders == 0 {
			delete(t.series, s.key)
		}
	}
}

// all lists the held series, and those attached to them. Traffic.mu must be held.
func (t *Traffic) all() []*series {
	t.sweep()
	all := make([]*series, 0, len(t.series))
	for _, s := range t.series {
		all = append(all, s)
		s.attaching.Lock()
		all = append(all, s.attached...)
		s.attaching.Unlock()
	}
	return all
}

// Describe sends nothing: label names depend on the config.
func (*Traffic) Describe(chan<- *prometheus.Desc) {}

// Collect sends every series.
func (t *Traffic) Collect(out chan<- prometheus.Metric) {
	t.mu.Lock()
	all := t.all()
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
