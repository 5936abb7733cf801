package alerts

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/prometheus/model/histogram"
)

const day = 24 * time.Hour

// traffic is a model of a canary's latencies.
type traffic struct {
	seed   uint64
	rate   float64
	native bool
	scrape time.Duration
	// factor multiplies the latencies, draw replaces their distribution, and hash names the profile. Each is optional.
	factor func(at time.Duration) float64
	draw   func(*rand.Rand) float64
	hash   func(at time.Duration) string
}

// stepAt is a factor that rises once and stays.
func stepAt(when time.Duration, factor float64) func(time.Duration) float64 {
	return func(at time.Duration) float64 {
		if at >= when {
			return factor
		}
		return 1
	}
}

// latencies gives TTFTs that are log-normal with σ 0.35, of which 1% are ten times slower. Their
// median drifts by AR(1) noise of 3% with a memory of 30 minutes, and by ±10% over the day. The
// seed also picks the median, and so its place among the buckets, and the time of day.
func (tr traffic) latencies(random *rand.Rand) func(at time.Duration) float64 {
	const noise, memory = 0.03, 30 * time.Minute
	median, phase := 0.1*math.Pow(10, random.Float64()), 2*math.Pi*random.Float64()
	drift, last := noise*random.NormFloat64(), time.Duration(0)
	return func(at time.Duration) float64 {
		kept := math.Exp(-float64(at-last) / float64(memory))
		drift, last = kept*drift+noise*math.Sqrt(1-kept*kept)*random.NormFloat64(), at
		latency := median * math.Exp(drift+0.35*random.NormFloat64()) * (1 + 0.1*math.Sin(phase+2*math.Pi*float64(at)/float64(day)))
		if random.Float64() < 0.01 {
			latency *= 10
		}
		return latency
	}
}

// scraped is what Prometheus would hold after this long, with Poisson arrivals.
func (tr traffic) scraped(length time.Duration) *store {
	s := newStore()
	random := rand.New(rand.NewPCG(tr.seed, 1))
	next := tr.latencies(random)
	if tr.draw != nil {
		next = func(time.Duration) float64 { return tr.draw(random) }
	}
	flow := []string{"target", "llama", "model", "m", "profile", "default"}
	ttft := newModelHistogram(s, "llmload_time_to_first_token_seconds", tr.native, flow)
	replicas, rate := s.named("llmload_target_replicas", "target", "llama"), s.named("llmload_configured_requests_per_second", flow...)
	var info *series
	gap := func() time.Duration { return time.Duration(random.ExpFloat64() / tr.rate * float64(time.Second)) }
	send := gap()
	for at := time.Duration(random.Int64N(int64(tr.scrape))); at <= length; at += tr.scrape {
		for ; send <= at; send += gap() {
			latency := next(send)
			if tr.factor != nil {
				latency *= tr.factor(send)
			}
			ttft.observe(latency)
		}
		ttft.scrape(at)
		replicas.add(at, 1)
		rate.add(at, tr.rate)
		hash := "a"
		if tr.hash != nil {
			hash = tr.hash(at)
		}
		if info != nil && info.set.Get("hash") != hash {
			info.add(at, stale)
			info = nil
		}
		if info == nil {
			info = s.named("llmload_profile_info", append(flow, "hash", hash)...)
		}
		info.add(at, 1)
	}
	return s
}

// modelHistogram has llmload's default buckets for TTFT, in either form.
type modelHistogram struct {
	edges, counts []float64
	sum, count    float64
	// whole is the native histogram, and the others the series of a classic one.
	whole, sums, totals *series
	buckets             []*series
}

// nativeSchema is what the growth factor 1.1 comes to: eight buckets to each doubling.
const nativeSchema, lowestNativeBucket = 3, -80

func newModelHistogram(s *store, name string, native bool, pairs []string) *modelHistogram {
	h := &modelHistogram{}
	if native {
		for i := lowestNativeBucket; i <= 64; i++ {
			h.edges = append(h.edges, math.Exp2(float64(i)/8))
		}
		h.whole = s.named(name, pairs...)
	} else {
		for decade := 0.001; decade < 100; decade *= 10 {
			for _, step := range []float64{1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.3, 8} {
				if edge := decade * step; edge >= 0.005 {
					h.edges = append(h.edges, edge)
				}
			}
		}
		h.edges = append(h.edges, math.Inf(1))
		for _, edge := range h.edges {
			h.buckets = append(h.buckets, s.named(name+"_bucket", slices.Concat(pairs, []string{"le", strconv.FormatFloat(edge, 'g', 6, 64)})...))
		}
		h.sums, h.totals = s.named(name+"_sum", pairs...), s.named(name+"_count", pairs...)
	}
	h.counts = make([]float64, len(h.edges))
	return h
}

func (h *modelHistogram) observe(seconds float64) {
	bucket, _ := slices.BinarySearch(h.edges, seconds)
	h.counts[min(bucket, len(h.counts)-1)]++
	h.sum += seconds
	h.count++
}

func (h *modelHistogram) scrape(at time.Duration) {
	if h.whole != nil {
		first, last := max(0, slices.IndexFunc(h.counts, func(n float64) bool { return n > 0 })), len(h.counts)
		for last > first && h.counts[last-1] == 0 {
			last--
		}
		h.whole.addHistogram(at, &histogram.FloatHistogram{
			Schema: nativeSchema, Count: h.count, Sum: h.sum, PositiveBuckets: slices.Clone(h.counts[first:last]),
			PositiveSpans: []histogram.Span{{Offset: int32(lowestNativeBucket + first), Length: uint32(last - first)}},
		})
		return
	}
	below := 0.0
	for i, bucket := range h.buckets {
		below += h.counts[i]
		bucket.add(at, below)
	}
	h.sums.add(at, h.sum)
	h.totals.add(at, h.count)
}
