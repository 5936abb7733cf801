package simulator

import (
	"strconv"
	"time"

	vm "github.com/VictoriaMetrics/metrics"
)

// vLLM's own bucket edges.
var (
	firstTokenEdges = []float64{
		0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75,
		1, 2.5, 5, 7.5, 10, 20, 40, 80, 160, 640, 2560,
	}
	tokenEdges = []float64{
		0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80,
	}
	requestEdges = []float64{
		0.3, 0.5, 0.8, 1, 1.5, 2, 2.5, 5, 10, 15, 20, 30, 40, 50, 60, 120, 240, 480, 960, 1920, 7680,
	}
)

type metrics struct {
	page *page

	promptTokens *vm.Counter
	outputTokens *vm.Counter
	cacheQueries *vm.Counter
	cacheHits    *vm.Counter
	preemptions  *vm.Counter
	corrupted    *vm.Counter
	// These two are nil unless the server speculates.
	drafted, accepted *vm.Counter
	finished          map[string]*vm.Counter

	ttft     *vm.PrometheusHistogram
	itl      *vm.PrometheusHistogram
	tpot     *vm.PrometheusHistogram
	duration *vm.PrometheusHistogram
	queue    *vm.PrometheusHistogram
	prefill  *vm.PrometheusHistogram
	decode   *vm.PrometheusHistogram
}

func newMetrics(config Config, started time.Time, scheduler *scheduler) *metrics {
	p := new(page)
	modelName := label("model_name", config.Models[0])
	engine := label("engine", "0")

	start := p.add("process_start_time_seconds", "gauge", "Unix time at which the server started.")
	start.gauge(func() float64 { return float64(started.UnixMicro()) / 1e6 })

	running := p.add("vllm:num_requests_running", "gauge", "Requests in the batch.")
	for rank := range max(config.Ranks, 1) {
		ofRank := label("engine", strconv.Itoa(rank))
		running.gauge(func() float64 { return scheduler.occupancy().running }, ofRank, modelName)
	}
	waiting := p.add("vllm:num_requests_waiting", "gauge", "Requests in the queue.")
	waiting.gauge(func() float64 { return scheduler.occupancy().waiting }, engine, modelName)
	usage := p.add("vllm:kv_cache_usage_perc", "gauge", "Share of the KV cache in use, from 0 to 1.")
	usage.gauge(func() float64 { return scheduler.occupancy().kvCacheUsage }, engine, modelName)

	successes := p.add("vllm:request_success_total", "counter", "Requests that finished.")
	finished := make(map[string]*vm.Counter)
	for _, reason := range []string{finishStop, finishLength} {
		finished[reason] = successes.counter(engine, label("finished_reason", reason), modelName)
	}

	counter := func(name, help string) *vm.Counter {
		return p.add("vllm:"+name, "counter", help).counter(engine, modelName)
	}
	histogram := func(name, help string, edges []float64) *vm.PrometheusHistogram {
		return p.add("vllm:"+name, "histogram", help).histogram(edges, engine, modelName)
	}
	var drafted, accepted *vm.Counter
	if config.DraftTokens > 0 {
		drafted = counter("spec_decode_num_draft_tokens_total", "Tokens drafted.")
		accepted = counter("spec_decode_num_accepted_tokens_total", "Drafted tokens that were kept.")
	}
	return &metrics{
		drafted:      drafted,
		accepted:     accepted,
		page:         p,
		promptTokens: counter("prompt_tokens_total", "Prompt tokens read."),
		outputTokens: counter("generation_tokens_total", "Tokens generated."),
		cacheQueries: counter("prefix_cache_queries_total", "Tokens looked up in the prefix cache."),
		cacheHits:    counter("prefix_cache_hits_total", "Tokens found in the prefix cache."),
		preemptions: counter("num_preemptions_total",
			"Requests taken out of the batch because the KV cache was full."),
		corrupted: counter("corrupted_requests_total", "Requests whose logits were not numbers."),
		finished:  finished,
		ttft: histogram("time_to_first_token_seconds",
			"Time from arrival to the first token.", firstTokenEdges),
		itl: histogram("inter_token_latency_seconds", "Gap between tokens.", tokenEdges),
		tpot: histogram("request_time_per_output_token_seconds",
			"A request's mean gap between tokens.", tokenEdges),
		duration: histogram("e2e_request_latency_seconds", "Time from arrival to the last token.", requestEdges),
		queue:    histogram("request_queue_time_seconds", "Time in the queue.", requestEdges),
		prefill: histogram("request_prefill_time_seconds",
			"Time from the queue to the first token.", requestEdges),
		decode: histogram("request_decode_time_seconds", "Time from the first token to the last.", requestEdges),
	}
}
