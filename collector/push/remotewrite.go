package push

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/snappy"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/prometheus/prompb"
)

// seriesInAWrite is Prometheus's own default, and so what receivers expect.
const seriesInAWrite = 2000

// remoteWriter turns gathered families into requests of remote write 1.0, which every receiver takes.
type remoteWriter struct {
	// since is the time of the gathering before, whose exemplars have been sent.
	since, now time.Time
	// Native histograms go apart, so that a receiver which refuses them still gets the rest.
	plain, native []prompb.TimeSeries
}

func encodeWrites(families []*dto.MetricFamily, since, now time.Time) (bodies [][]byte, _ error) {
	w := remoteWriter{since: since, now: now}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			w.add(family.GetName(), metric)
		}
	}
	for _, all := range [][]prompb.TimeSeries{w.plain, w.native} {
		for series := range slices.Chunk(all, seriesInAWrite) {
			body, err := (&prompb.WriteRequest{Timeseries: series}).Marshal()
			if err != nil {
				return nil, err
			}
			bodies = append(bodies, slices.Clone(snappy.Encode(nil, body)))
		}
	}
	return bodies, nil
}

func (w *remoteWriter) add(name string, metric *dto.Metric) {
	switch {
	case metric.GetHistogram() != nil:
		w.addHistogram(name, metric)
	case metric.GetSummary() != nil:
		w.addSummary(name, metric)
	case metric.GetCounter() != nil:
		w.addSample(name, metric, metric.GetCounter().GetValue(), nil)
	case metric.GetGauge() != nil:
		w.addSample(name, metric, metric.GetGauge().GetValue(), nil)
	default:
		w.addSample(name, metric, metric.GetUntyped().GetValue(), nil)
	}
}

func (w *remoteWriter) addSample(
	name string, of *dto.Metric, value float64, exemplar *dto.Exemplar, more ...prompb.Label,
) {
	w.plain = append(w.plain, prompb.TimeSeries{
		Labels:    remoteLabels(of.GetLabel(), append(more, nameLabel(name))...),
		Samples:   []prompb.Sample{{Value: value, Timestamp: w.now.UnixMilli()}},
		Exemplars: w.fresh(exemplar),
	})
}

func (w *remoteWriter) addSummary(name string, metric *dto.Metric) {
	summary := metric.GetSummary()
	for _, quantile := range summary.GetQuantile() {
		w.addSample(name, metric, quantile.GetValue(), nil, numberLabel("quantile", quantile.GetQuantile()))
	}
	w.addSample(name+"_sum", metric, summary.GetSampleSum(), nil)
	w.addSample(name+"_count", metric, float64(summary.GetSampleCount()), nil)
}

func (w *remoteWriter) addHistogram(name string, metric *dto.Metric) {
	histogram := metric.GetHistogram()
	buckets := histogram.GetBucket()
	if histogram.Schema != nil {
		w.addNative(name, metric)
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
		w.addSample(name+"_bucket", metric, float64(bucket.GetCumulativeCount()), bucket.GetExemplar(), edge)
	}
	w.addSample(name+"_sum", metric, histogram.GetSampleSum(), nil)
	w.addSample(name+"_count", metric, float64(histogram.GetSampleCount()), nil)
}

func (w *remoteWriter) addNative(name string, metric *dto.Metric) {
	h := metric.GetHistogram()
	w.native = append(w.native, prompb.TimeSeries{
		Labels:    remoteLabels(metric.GetLabel(), nameLabel(name)),
		Exemplars: w.fresh(h.GetExemplars()...),
		Histograms: []prompb.Histogram{{
			Timestamp:      w.now.UnixMilli(),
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
func (w *remoteWriter) fresh(exemplars ...*dto.Exemplar) (fresh []prompb.Exemplar) {
	for _, exemplar := range exemplars {
		if at := exemplar.GetTimestamp().AsTime(); exemplar != nil && at.After(w.since) {
			fresh = append(fresh, prompb.Exemplar{
				Labels:    remoteLabels(exemplar.GetLabel()),
				Value:     exemplar.GetValue(),
				Timestamp: at.UnixMilli(),
			})
		}
	}
	slices.SortFunc(fresh, func(a, b prompb.Exemplar) int { return cmp.Compare(a.Timestamp, b.Timestamp) })
	return fresh
}

// remoteLabels are sorted, and none is empty, as the protocol asks.
func remoteLabels(pairs []*dto.LabelPair, labels ...prompb.Label) []prompb.Label {
	labels = slices.Grow(labels, len(pairs))
	for _, pair := range pairs {
		if pair.GetValue() != "" {
			labels = append(labels, prompb.Label{Name: pair.GetName(), Value: pair.GetValue()})
		}
	}
	slices.SortFunc(labels, func(a, b prompb.Label) int { return strings.Compare(a.Name, b.Name) })
	return labels
}

func nameLabel(name string) prompb.Label { return prompb.Label{Name: "__name__", Value: name} }

func numberLabel(name string, value float64) prompb.Label {
	return prompb.Label{Name: name, Value: strconv.FormatFloat(value, 'g', -1, 64)}
}
