package push

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/prometheus/prompb"
)

// converter turns gathered families into the series of remote write.
type converter struct {
	added addedLabels
	// since is the time of the gathering before, whose exemplars have been sent.
	since, now time.Time
	// emit gets each series' labels, and the rest of it as its point. The memory of both is used again.
	emit   func(labels []prompb.Label, point *prompb.TimeSeries)
	labels []prompb.Label
	point  prompb.TimeSeries
}

func (c *converter) convert(families []*dto.MetricFamily) {
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			c.add(family.GetName(), c.added.with(metric.GetLabel()), metric)
		}
	}
}

func (c *converter) add(name string, labels []*dto.LabelPair, metric *dto.Metric) {
	switch {
	case metric.GetHistogram() != nil:
		c.addHistogram(name, labels, metric.GetHistogram())
	case metric.GetSummary() != nil:
		c.addSummary(name, labels, metric.GetSummary())
	case metric.GetCounter() != nil:
		c.addSample(name, labels, metric.GetCounter().GetValue(), nil)
	case metric.GetGauge() != nil:
		c.addSample(name, labels, metric.GetGauge().GetValue(), nil)
	default:
		c.addSample(name, labels, metric.GetUntyped().GetValue(), nil)
	}
}

func (c *converter) addSample(
	name string, labels []*dto.LabelPair, value float64, exemplar *dto.Exemplar, more ...prompb.Label,
) {
	c.point.Samples = append(c.point.Samples[:0], prompb.Sample{Value: value, Timestamp: c.now.UnixMilli()})
	c.point.Exemplars = c.fresh(exemplar)
	c.emit(c.seriesLabels(name, labels, more...), &c.point)
}

func (c *converter) seriesLabels(name string, labels []*dto.LabelPair, more ...prompb.Label) []prompb.Label {
	c.labels = append(c.labels[:0], prompb.Label{Name: "__name__", Value: name})
	c.labels = remoteLabels(labels, append(c.labels, more...))
	return c.labels
}

func (c *converter) addSummary(name string, labels []*dto.LabelPair, summary *dto.Summary) {
	for _, quantile := range summary.GetQuantile() {
		c.addSample(name, labels, quantile.GetValue(), nil, numberLabel("quantile", quantile.GetQuantile()))
	}
	c.addSample(name+"_sum", labels, summary.GetSampleSum(), nil)
	c.addSample(name+"_count", labels, float64(summary.GetSampleCount()), nil)
}

func (c *converter) addHistogram(name string, labels []*dto.LabelPair, histogram *dto.Histogram) {
	buckets := histogram.GetBucket()
	if histogram.Schema != nil {
		c.addNative(name, labels, histogram)
		if len(buckets) == 0 {
			return
		}
	}
	if len(buckets) == 0 || !math.IsInf(buckets[len(buckets)-1].GetUpperBound(), 1) {
		last := &dto.Bucket{UpperBound: new(math.Inf(1)), CumulativeCount: histogram.SampleCount}
		buckets = append(slices.Clip(buckets), last)
	}
	for _, bucket := range buckets {
		edge := numberLabel("le", bucket.GetUpperBound())
		c.addSample(name+"_bucket", labels, float64(bucket.GetCumulativeCount()), bucket.GetExemplar(), edge)
	}
	c.addSample(name+"_sum", labels, histogram.GetSampleSum(), nil)
	c.addSample(name+"_count", labels, float64(histogram.GetSampleCount()), nil)
}

func (c *converter) addNative(name string, labels []*dto.LabelPair, h *dto.Histogram) {
	c.emit(c.seriesLabels(name, labels), &prompb.TimeSeries{
		Exemplars: c.fresh(h.GetExemplars()...),
		Histograms: []prompb.Histogram{{
			Timestamp:      c.now.UnixMilli(),
			Count:          &prompb.Histogram_CountInt{CountInt: h.GetSampleCount()},
			Sum:            h.GetSampleSum(),
			Schema:         h.GetSchema(),
			ZeroThreshold:  h.GetZeroThreshold(),
			ZeroCount:      &prompb.Histogram_ZeroCountInt{ZeroCountInt: h.GetZeroCount()},
			PositiveSpans:  remoteSpans(h.GetPositiveSpan()),
			PositiveDeltas: h.GetPositiveDelta(),
			NegativeSpans:  remoteSpans(h.GetNegativeSpan()),
			NegativeDeltas: h.GetNegativeDelta(),
		}},
	})
}

func remoteSpans(spans []*dto.BucketSpan) (remote []prompb.BucketSpan) {
	for _, span := range spans {
		remote = append(remote, prompb.BucketSpan{Offset: span.GetOffset(), Length: span.GetLength()})
	}
	return remote
}

// fresh returns the exemplars that have not been sent, oldest first.
func (c *converter) fresh(exemplars ...*dto.Exemplar) (fresh []prompb.Exemplar) {
	for _, exemplar := range exemplars {
		if at := exemplar.GetTimestamp().AsTime(); exemplar != nil && at.After(c.since) {
			fresh = append(fresh, prompb.Exemplar{
				Labels:    remoteLabels(exemplar.GetLabel(), nil),
				Value:     exemplar.GetValue(),
				Timestamp: at.UnixMilli(),
			})
		}
	}
	slices.SortFunc(fresh, func(a, b prompb.Exemplar) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	return fresh
}

// remoteLabels adds pairs to labels. The result is sorted, and has no empty value, as the protocol asks.
func remoteLabels(pairs []*dto.LabelPair, labels []prompb.Label) []prompb.Label {
	for _, pair := range pairs {
		if pair.GetValue() != "" {
			labels = append(labels, prompb.Label{Name: pair.GetName(), Value: pair.GetValue()})
		}
	}
	slices.SortFunc(labels, func(a, b prompb.Label) int { return strings.Compare(a.Name, b.Name) })
	return labels
}

func numberLabel(name string, value float64) prompb.Label {
	return prompb.Label{Name: name, Value: strconv.FormatFloat(value, 'g', -1, 64)}
}
