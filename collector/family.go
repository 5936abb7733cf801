package collector

import (
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/internal/catalog"
)

// family is what the series of one name share.
type family struct {
	name, help string
	kind       dto.MetricType
	desc       *prometheus.Desc
}

func newFamily(name, help string, kind dto.MetricType) *family {
	return &family{name: name, help: help, kind: kind, desc: prometheus.NewDesc(name, help, nil, nil)}
}

var families = func() map[*catalog.Metric]*family {
	kinds := map[catalog.Type]dto.MetricType{
		catalog.Counter:   dto.MetricType_COUNTER,
		catalog.Gauge:     dto.MetricType_GAUGE,
		catalog.Histogram: dto.MetricType_HISTOGRAM,
		catalog.Summary:   dto.MetricType_SUMMARY,
	}
	all := make(map[*catalog.Metric]*family)
	for _, metric := range catalog.All() {
		all[metric] = newFamily(metric.Name, metric.Help, kinds[metric.Type])
	}
	return all
}()

// sample is one series at one moment.
type sample struct {
	labels []*dto.LabelPair
	value  float64
	// distribution stands in for the value of a histogram or a summary. It has no labels yet.
	distribution *dto.Metric
}

func (s sample) metric(kind dto.MetricType) *dto.Metric {
	switch {
	case s.distribution != nil:
		s.distribution.Label = s.labels
		return s.distribution
	case kind == dto.MetricType_COUNTER:
		return &dto.Metric{Label: s.labels, Counter: &dto.Counter{Value: new(s.value)}}
	case kind == dto.MetricType_GAUGE:
		return &dto.Metric{Label: s.labels, Gauge: &dto.Gauge{Value: new(s.value)}}
	default:
		return &dto.Metric{Label: s.labels, Untyped: &dto.Untyped{Value: new(s.value)}}
	}
}

// sink takes each series of a scrape.
type sink func(*family, sample)

func sendTo(out chan<- prometheus.Metric) sink {
	return func(of *family, s sample) { out <- collected{desc: of.desc, metric: s.metric(of.kind)} }
}

// collected is a prometheus.Metric whose label names need no Desc of their own.
type collected struct {
	desc   *prometheus.Desc
	metric *dto.Metric
}

func (c collected) Desc() *prometheus.Desc { return c.desc }

func (c collected) Write(out *dto.Metric) error {
	out.Label = c.metric.GetLabel()
	out.Counter, out.Gauge, out.Untyped = c.metric.GetCounter(), c.metric.GetGauge(), c.metric.GetUntyped()
	out.Histogram, out.Summary = c.metric.GetHistogram(), c.metric.GetSummary()
	return nil
}
