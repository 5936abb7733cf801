package enginepage

import (
	"strings"

	"github.com/llmload/llmload/internal/catalog"
)

// The engines, as columns of the alias table.
const (
	vLLM = iota
	sgLang
	tgi
	llamaCpp
	tensorRT
	triton
	nim
	// Dynamo's frontend has no aliases: its queue takes in prefill, and its other figures are a whole fleet's.
	dynamo
	engineCount
)

var engines = [engineCount]struct {
	name     string
	prefixes []string
}{
	vLLM:     {"vLLM", []string{"vllm:", "vllm_"}},
	sgLang:   {"SGLang", []string{"sglang:", "sglang_"}},
	tgi:      {"TGI", []string{"tgi_"}},
	llamaCpp: {"llama.cpp", []string{"llamacpp:", "llamacpp_"}},
	tensorRT: {"TensorRT-LLM", []string{"trtllm_", "trtllm:"}},
	triton:   {"Triton", []string{"nv_"}},
	nim:      {"NIM", []string{""}},
	dynamo:   {"Dynamo", []string{"dynamo_frontend_"}},
}

// names has each engine's names for one metric, without the prefix. An engine may serve an old name
// beside the new one, so the first found wins.
type names [engineCount][]string

// waitingByReason splits vLLM's waiting requests. Only those that wait for capacity are a queue: the rest await
// something of their own, such as KV from another machine, and hold nobody up.
const waitingByReason = "num_requests_waiting_by_reason"

var aliases = []struct {
	metric *catalog.Metric
	names  names
}{
	{catalog.ServerRunning, names{
		vLLM:     {"num_requests_running"},
		sgLang:   {"num_running_reqs"},
		tgi:      {"batch_current_size"},
		llamaCpp: {"requests_processing"},
		tensorRT: {"num_requests_running"},
		nim:      {"num_requests_running"},
	}},
	{catalog.ServerWaiting, names{
		vLLM:     {waitingByReason, "num_requests_waiting"},
		sgLang:   {"num_queue_reqs"},
		tgi:      {"queue_size"},
		llamaCpp: {"requests_deferred"},
		tensorRT: {"num_requests_waiting"},
		triton:   {"inference_pending_request_count"},
		nim:      {"num_requests_waiting"},
	}},
	{catalog.ServerKVCacheUsage, names{
		vLLM:     {"kv_cache_usage_perc", "gpu_cache_usage_perc"},
		sgLang:   {"token_usage"},
		llamaCpp: {"kv_cache_usage_ratio"},
		tensorRT: {"kv_cache_utilization"},
		nim:      {"gpu_cache_usage_perc"},
	}},
	{catalog.ServerPromptTokens, names{
		vLLM:     {"prompt_tokens_total"},
		sgLang:   {"prompt_tokens_total"},
		tgi:      {"request_input_length_sum"},
		llamaCpp: {"prompt_tokens_total"},
	}},
	{catalog.ServerOutputTokens, names{
		vLLM:     {"generation_tokens_total"},
		sgLang:   {"generation_tokens_total"},
		tgi:      {"request_generated_tokens_sum"},
		llamaCpp: {"tokens_predicted_total"},
	}},
	{catalog.ServerCacheQueries, names{
		vLLM: {"prefix_cache_queries_total", "gpu_prefix_cache_queries_total"},
	}},
	{catalog.ServerCacheHits, names{
		vLLM: {"prefix_cache_hits_total", "gpu_prefix_cache_hits_total"},
	}},
	{catalog.ServerPreemptions, names{
		vLLM:   {"num_preemptions_total"},
		sgLang: {"num_retracted_requests_total"},
	}},
	{catalog.ServerDraftTokens, names{
		vLLM: {"spec_decode_num_draft_tokens_total"},
	}},
	{catalog.ServerAcceptedTokens, names{
		vLLM: {"spec_decode_num_accepted_tokens_total"},
	}},
	{catalog.ServerAcceptance, names{
		sgLang: {"spec_accept_rate"},
	}},
	{catalog.ServerCorrupted, names{
		vLLM: {"corrupted_requests_total"},
	}},
	{catalog.ServerTTFT, names{
		vLLM:   {"time_to_first_token_seconds"},
		sgLang: {"time_to_first_token_seconds"},
	}},
	// What vLLM used to call the time per output token is the gap between tokens.
	{catalog.ServerITL, names{
		vLLM:   {"inter_token_latency_seconds", "time_per_output_token_seconds"},
		sgLang: {"inter_token_latency_seconds"},
	}},
	{catalog.ServerTPOT, names{
		vLLM:   {"request_time_per_output_token_seconds"},
		sgLang: {"request_time_per_output_token_seconds", "time_per_output_token_seconds"},
		tgi:    {"request_mean_time_per_token_duration"},
	}},
	{catalog.ServerRequestDuration, names{
		vLLM:   {"e2e_request_latency_seconds"},
		sgLang: {"e2e_request_latency_seconds"},
		tgi:    {"request_duration"},
	}},
	{catalog.ServerQueueTime, names{
		vLLM:   {"request_queue_time_seconds"},
		sgLang: {"queue_time_seconds"},
		tgi:    {"request_queue_duration"},
	}},
	{catalog.ServerPrefillTime, names{
		vLLM: {"request_prefill_time_seconds"},
	}},
	{catalog.ServerDecodeTime, names{
		vLLM: {"request_decode_time_seconds"},
	}},
}

// aliased holds, for each engine, the names of the samples that the alias table reads.
var aliased = aliasedSamples()

func aliasedSamples() (samples [engineCount]map[string]bool) {
	for engine := range engines {
		samples[engine] = make(map[string]bool)
		for _, row := range aliases {
			suffixes := []string{""}
			if row.metric.Type == catalog.Histogram {
				suffixes = Histogram.Suffixes()
			}
			for _, name := range row.names[engine] {
				for _, suffix := range suffixes {
					samples[engine][name+suffix] = true
				}
			}
		}
	}
	return samples
}

// cutEngine returns the engine whose prefix begins name, and the rest of name.
func cutEngine(name []byte) (engine int, rest []byte, found bool) {
	for engine := range engines {
		for _, prefix := range engines[engine].prefixes {
			prefixed := len(name) > len(prefix) && string(name[:len(prefix)]) == prefix
			if prefixed && (prefix != "" || aliased[engine][string(name)]) {
				return engine, name[len(prefix):], true
			}
		}
	}
	return 0, nil, false
}

// repeats reports whether series that differ only in this label tell of the same requests. SGLang
// repeats a scheduler's figures for each rank that shares its batch, and lists a gauge for each
// priority beside their total.
func repeats(label string, kind catalog.Type) bool {
	return strings.HasSuffix(label, "_rank") && label != "dp_rank" || label == "priority" && kind == catalog.Gauge
}
