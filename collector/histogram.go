package collector

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// Native buckets are about 9% wide. Past the limit they widen; they are never reset.
const (
	nativeFactor       = 1.1
	maxNativeBuckets   = 200
	maxNativeExemplars = 5
)

type observer interface {
	prometheus.Histogram
	prometheus.ExemplarObserver
}

// histogram is classic and native at once, and keeps its counts when a reload changes its form.
type histogram struct {
	whole observer
	form  atomic.Pointer[histogramForm]
	// named is the value of the latest exemplar, and namedAt its Unix second.
	named   atomic.Uint64
	namedAt atomic.Int64
}

type histogramForm struct {
	classic, native bool
	edges           []float64
	// Once the edges have changed, recut counts in the new ones, on top of base.
	recut observer
	base  []uint64
}

func newObserver(options prometheus.HistogramOpts) observer {
	options.Name = "unregistered"
	made, _ := prometheus.NewHistogram(options).(observer)
	return made
}

func newHistogram(config HistogramConfig, edges []float64) *histogram {
	h := &histogram{whole: newObserver(prometheus.HistogramOpts{
		Buckets:                        edges,
		NativeHistogramBucketFactor:    nativeFactor,
		NativeHistogramMaxBucketNumber: maxNativeBuckets,
		NativeHistogramMaxExemplars:    maxNativeExemplars,
	})}
	h.form.Store(&histogramForm{classic: config.Classic, native: config.Native, edges: edges})
	return h
}

func (h *histogram) observe(value float64) {
	h.whole.Observe(value)
	if recut := h.form.Load().recut; recut != nil {
		recut.Observe(value)
	}
}

// observeWith names the request in an exemplar. A scrape shows only the latest in each bucket, so of
// requests in quick succession, only one that is slower than the last so named is worth the cost.
// A nil histogram, which a probe has, takes nothing.
func (h *histogram) observeWith(value float64, requestID, traceID string) {
	if h == nil {
		return
	}
	second := time.Now().Unix()
	if h.namedAt.Swap(second) == second && value <= math.Float64frombits(h.named.Load()) {
		h.observe(value)
		return
	}
	h.named.Store(math.Float64bits(value))
	exemplar := prometheus.Labels{"request_id": requestID, "trace_id": traceID}
	h.whole.ObserveWithExemplar(value, exemplar)
	if recut := h.form.Load().recut; recut != nil {
		recut.ObserveWithExemplar(value, exemplar)
	}
}

// reform changes the form. A new edge starts from the count of the nearest old one below it, so no
// bucket ever goes down.
func (h *histogram) reform(config HistogramConfig, edges []float64) {
	old := h.form.Load()
	form := *old
	form.classic, form.native, form.edges = config.Classic, config.Native, edges
	if !slices.Equal(old.edges, edges) {
		form.recut, form.base = newObserver(prometheus.HistogramOpts{Buckets: edges}), make([]uint64, len(edges))
		before, _ := h.count(old)
		for i, edge := range edges {
			for _, bucket := range before.GetBucket() {
				if bucket.GetUpperBound() <= edge {
					form.base[i] = bucket.GetCumulativeCount()
				}
			}
		}
	}
	h.form.Store(&form)
}

// count reads recut before whole, the reverse of observe, so that no bucket exceeds the total.
func (h *histogram) count(form *histogramForm) (*dto.Histogram, error) {
	var recut, whole dto.Metric
	if form.recut != nil {
		if err := form.recut.Write(&recut); err != nil {
			return nil, err
		}
	}
	if err := h.whole.Write(&whole); err != nil {
		return nil, err
	}
	counts := whole.GetHistogram()
	if form.recut != nil {
		counts.Bucket = recut.GetHistogram().GetBucket()
		for i, bucket := range counts.GetBucket() {
			if math.IsInf(bucket.GetUpperBound(), 1) {
				bucket.CumulativeCount = counts.SampleCount
			} else {
				*bucket.CumulativeCount += form.base[i]
			}
		}
	}
	return counts, nil
}

func (h *histogram) snapshot() (*dto.Histogram, error) {
	form := h.form.Load()
	counts, err := h.count(form)
	switch {
	case err != nil:
		return nil, err
	case !form.native:
		return &dto.Histogram{
			SampleCount:      counts.SampleCount,
			SampleSum:        counts.SampleSum,
			Bucket:           counts.Bucket,
			CreatedTimestamp: counts.CreatedTimestamp,
		}, nil
	case !form.classic:
		counts.Bucket = nil
	}
	return counts, nil
}
