package collector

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
	sample := func(suffix string, value float64, exemplar *dto.Exemplar, more ...prompb.Label) {
		w.plain = append(w.plain, prompb.TimeSeries{
			Labels:  remoteLabels(metric.GetLabel(), append(more, prompb.Label{Name: "__name__", Value: name + suffix})...),
			Samples: []prompb.Sample{{Value: value, Timestamp: w.now.UnixMilli()}}, Exemplars: w.fresh(exemplar),
		})
	}
	switch histogram, summary := metric.GetHistogram(), metric.GetSummary(); {
	case histogram != nil:
		if histogram.Schema != nil {
			w.addNative(name, metric)
		}
		buckets := histogram.GetBucket()
		if histogram.Schema != nil && len(buckets) == 0 {
			return
		}
		if len(buckets) == 0 || !math.IsInf(buckets[len(buckets)-1].GetUpperBound(), 1) {
			buckets = append(slices.Clip(buckets), &dto.Bucket{UpperBound: new(math.Inf(1)), CumulativeCount: histogram.SampleCount})
		}
		for _, bucket := range buckets {
			sample("_bucket", float64(bucket.GetCumulativeCount()), bucket.GetExemplar(), numberLabel("le", bucket.GetUpperBound()))
		}
		sample("_sum", histogram.GetSampleSum(), nil)
		sample("_count", float64(histogram.GetSampleCount()), nil)
	case summary != nil:
		for _, quantile := range summary.GetQuantile() {
			sample("", quantile.GetValue(), nil, numberLabel("quantile", quantile.GetQuantile()))
		}
		sample("_sum", summary.GetSampleSum(), nil)
		sample("_count", float64(summary.GetSampleCount()), nil)
	default: // Two of these are absent, and so zero.
		sample("", metric.GetCounter().GetValue()+metric.GetGauge().GetValue()+metric.GetUntyped().GetValue(), nil)
	}
}

func (w *remoteWriter) addNative(name string, metric *dto.Metric) {
	h := metric.GetHistogram()
	spans := func(from []*dto.BucketSpan) (to []prompb.BucketSpan) {
		for _, span := range from {
			to = append(to, prompb.BucketSpan{Offset: span.GetOffset(), Length: span.GetLength()})
		}
		return to
	}
	w.native = append(w.native, prompb.TimeSeries{
		Labels: remoteLabels(metric.GetLabel(), prompb.Label{Name: "__name__", Value: name}), Exemplars: w.fresh(h.GetExemplars()...),
		Histograms: []prompb.Histogram{{
			Timestamp: w.now.UnixMilli(), Count: &prompb.Histogram_CountInt{CountInt: h.GetSampleCount()}, Sum: h.GetSampleSum(), Schema: h.GetSchema(),
			ZeroThreshold: h.GetZeroThreshold(), ZeroCount: &prompb.Histogram_ZeroCountInt{ZeroCountInt: h.GetZeroCount()},
			PositiveSpans: spans(h.GetPositiveSpan()), PositiveDeltas: h.GetPositiveDelta(),
			NegativeSpans: spans(h.GetNegativeSpan()), NegativeDeltas: h.GetNegativeDelta(),
		}},
	})
}

// fresh returns the exemplars that have not been sent, oldest first.
func (w *remoteWriter) fresh(exemplars ...*dto.Exemplar) (fresh []prompb.Exemplar) {
	for _, exemplar := range exemplars {
		if at := exemplar.GetTimestamp().AsTime(); exemplar != nil && at.After(w.since) {
			fresh = append(fresh, prompb.Exemplar{Labels: remoteLabels(exemplar.GetLabel()), Value: exemplar.GetValue(), Timestamp: at.UnixMilli()})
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

func numberLabel(name string, value float64) prompb.Label {
	return prompb.Label{Name: name, Value: strconv.FormatFloat(value, 'g', -1, 64)}
}
