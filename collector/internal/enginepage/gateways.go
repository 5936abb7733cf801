package enginepage

import (
	"bytes"
	"strings"
)

// requestCounters are those by which gateways count the requests for each model, whether or not it has a replica.
// A counter has no series before its first request, so sign is what the names on that gateway's page begin with.
var requestCounters = []struct{ sign, name, modelLabel string }{
	{"vllm:num_incoming_requests", "vllm:num_incoming_requests_total", "model"}, // the router of vLLM's production stack
	{"smg_", "smg_router_requests_total", "model"},
	{"dynamo_frontend_", "dynamo_frontend_requests_started_total", "model"},
	{"litellm_", "litellm_proxy_total_requests_metric_total", "requested_model"},
}

// noteGateway takes a name from a sample or a TYPE line, and reports whether it is that of a counter of requests.
func (s *sieve) noteGateway(name []byte) (isCounter bool) {
	for _, counter := range requestCounters {
		if s.options.Requests && bytes.HasPrefix(name, []byte(counter.sign)) {
			s.gateway = true
			return string(name) == counter.name
		}
	}
	return false
}

// requests leaves out those that the gateway knows to be a canary's.
func (s samples) requests() map[string]float64 {
	byModel := make(map[string]float64)
	for _, counter := range requestCounters {
		for _, series := range s.series(counter.name, Counter) {
			model, agent := valueOf(series.Labels, counter.modelLabel), valueOf(series.Labels, "user_agent")
			if model != "" && isAmount(series.Value) && !strings.HasPrefix(agent, "llmload") {
				byModel[model] += series.Value
			}
		}
	}
	return byModel
}
