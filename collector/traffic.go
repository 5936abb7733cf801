package collector

import (
	"iter"
	"reflect"
	"slices"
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
	// forms is replaced and never changed.
	forms atomic.Pointer[histogramForms]

	// mu is held for loops over all series, so no method of a recorder may take it.
	mu     sync.Mutex
	series map[seriesKey]*series
	// ordered has the series as they came, so that a page keeps its order. Scrapes read it, so it is only appended to
	// or replaced. It also has those that have gone, until a scrape or until they are half of it.
	ordered []*series
	loads   Loads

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
	t := &Traffic{series: make(map[seriesKey]*series)}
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
	if old := t.forms.Swap(forms); reflect.DeepEqual(old, forms) {
		return
	}
	for s := range withAttached(t.held()) {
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
		t.series[key], t.ordered = s, append(t.ordered, s)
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
	s := &series{key: key, family: families[metric], labels: labelsOf(metric, shared.pairs, own...)}
	switch {
	case metric.Type == catalog.Histogram:
		forms := t.forms.Load()
		s.histogram = newHistogram(forms.config, forms.edges[metric])
	case metric.Type == catalog.Summary:
		s.summary = new(summary)
	case metric == catalog.ConfiguredRate:
		s.rates = &rates{flows: make(map[string]flowRate)}
	case metric == catalog.Errors:
		s.failures = &failures{counts: make([]atomic.Uint64, len(classes))}
	case metric == profileFailures:
		s.recent = &recentFailures{at: make([]atomic.Int64, len(classes))}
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
		if r.rates != nil {
			r.rates.remove(r)
		}
		t.release(r.describing)
	}
	for _, r := range closed {
		t.release(r.counting)
	}
	if len(t.ordered) > 2*len(t.series) {
		t.dropGone()
	}
}

func (t *Traffic) dropGone() {
	t.ordered = slices.DeleteFunc(slices.Clone(t.ordered), func(s *series) bool { return s.holders == 0 })
}

func (t *Traffic) release(held []*series) {
	for _, s := range held {
		s.holders--
		if s.holders == 0 {
			delete(t.series, s.key)
		}
	}
}

// held lists the held series in order. Traffic.mu must be held.
func (t *Traffic) held() []*series {
	t.sweep()
	if len(t.ordered) > len(t.series) {
		t.dropGone()
	}
	return t.ordered
}

func withAttached(held []*series) iter.Seq[*series] {
	return func(yield func(*series) bool) {
		for _, s := range held {
			s.attaching.Lock()
			attached := s.attached // which only grows
			s.attaching.Unlock()
			if !yield(s) || slices.ContainsFunc(attached, func(late *series) bool { return !yield(late) }) {
				return
			}
		}
	}
}

// Describe sends nothing: label names depend on the config.
func (*Traffic) Describe(chan<- *prometheus.Desc) {}

// Collect sends every series.
func (t *Traffic) Collect(out chan<- prometheus.Metric) { t.export(sendTo(out)) }

func (t *Traffic) export(out sink) {
	t.mu.Lock()
	held := t.held()
	t.mu.Unlock()
	now := time.Now()
	for s := range withAttached(held) {
		switch {
		case s.meter != nil:
			s.exportWork(out)
		case s.lookout != nil:
			s.exportSights(out)
		case s.identities != nil:
			s.exportIdentities(out)
		case s.failures != nil:
			s.exportFailures(out, now)
		case s.recent == nil:
			s.export(out)
		}
	}
}
