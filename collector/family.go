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

// sample is for a family of counters or gauges.
func (f *family) sample(labels []*dto.LabelPair, value float64) *dto.Metric {
	if f.kind == dto.MetricType_COUNTER {
		return &dto.Metric{Label: labels, Counter: &dto.Counter{Value: &value}}
	}
	return &dto.Metric{Label: labels, Gauge: &dto.Gauge{Value: &value}}
}

// sink takes each series of a scrape.
type sink func(*family, *dto.Metric)

func sendTo(out chan<- prometheus.Metric) sink {
	return func(of *family, metric *dto.Metric) { out <- collected{desc: of.desc, metric: metric} }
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
