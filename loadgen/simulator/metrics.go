package simulator

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// vLLM's own bucket edges.
var (
	firstTokenEdges = []float64{0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80, 160, 640, 2560}
	tokenEdges      = []float64{0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80}
	requestEdges    = []float64{0.3, 0.5, 0.8, 1, 1.5, 2, 2.5, 5, 10, 15, 20, 30, 40, 50, 60, 120, 240, 480, 960, 1920, 7680}
)

type metrics struct {
	handler http.Handler

	promptTokens, outputTokens, cacheQueries, cacheHits, preemptions, corrupted prometheus.Counter
	finished                                                                    map[string]prometheus.Counter
	ttft, itl, tpot, duration, queue, prefill, decode                           prometheus.Histogram
}

func newMetrics(model string, ranks int, started time.Time, scheduler *scheduler) *metrics {
	registry := prometheus.NewRegistry()
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: "process_start_time_seconds", Help: "Unix time at which the server started."}).
		Set(float64(started.UnixMicro()) / 1e6)

	labels := prometheus.Labels{"engine": "0", "model_name": strings.ToValidUTF8(model, "?")}
	vllm := promauto.With(prometheus.WrapRegistererWithPrefix("vllm:", prometheus.WrapRegistererWith(labels, registry)))
	gauge := func(name, help string, read func() float64) {
		vllm.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, read)
	}
	counter := func(name, help string) prometheus.Counter {
		return vllm.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	histogram := func(name, help string, edges []float64) prometheus.Histogram {
		return vllm.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: edges})
	}

	gauge("num_requests_running", "Requests in the batch.", func() float64 { return scheduler.occupancy().running })
	gauge("num_requests_waiting", "Requests in the queue.", func() float64 { return scheduler.occupancy().waiting })
	gauge("kv_cache_usage_perc", "Share of the KV cache in use, from 0 to 1.", func() float64 { return scheduler.occupancy().kvCacheUsage })
	for rank := 1; rank < ranks; rank++ {
		own := prometheus.Labels{"engine": strconv.Itoa(rank), "model_name": labels["model_name"]}
		promauto.With(registry).NewGaugeFunc(prometheus.GaugeOpts{Name: "vllm:num_requests_running", Help: "Requests in the batch.", ConstLabels: own},
			func() float64 { return scheduler.occupancy().running })
	}
	finished := vllm.NewCounterVec(prometheus.CounterOpts{Name: "request_success_total", Help: "Requests that finished."}, []string{"finished_reason"})
	return &metrics{
		handler:      promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}),
		promptTokens: counter("prompt_tokens_total", "Prompt tokens read."),
		outputTokens: counter("generation_tokens_total", "Tokens generated."),
		cacheQueries: counter("prefix_cache_queries_total", "Tokens looked up in the prefix cache."),
		cacheHits:    counter("prefix_cache_hits_total", "Tokens found in the prefix cache."),
		preemptions:  counter("num_preemptions_total", "Requests taken out of the batch because the KV cache was full."),
		corrupted:    counter("corrupted_requests_total", "Requests whose logits were not numbers."),
		finished:     map[string]prometheus.Counter{finishStop: finished.WithLabelValues(finishStop), finishLength: finished.WithLabelValues(finishLength)},
		ttft:         histogram("time_to_first_token_seconds", "Time from arrival to the first token.", firstTokenEdges),
		itl:          histogram("inter_token_latency_seconds", "Gap between tokens.", tokenEdges),
		tpot:         histogram("request_time_per_output_token_seconds", "A request's mean gap between tokens.", tokenEdges),
		duration:     histogram("e2e_request_latency_seconds", "Time from arrival to the last token.", requestEdges),
		queue:        histogram("request_queue_time_seconds", "Time in the queue.", requestEdges),
		prefill:      histogram("request_prefill_time_seconds", "Time from the queue to the first token.", requestEdges),
		decode:       histogram("request_decode_time_seconds", "Time from the first token to the last.", requestEdges),
	}
}
