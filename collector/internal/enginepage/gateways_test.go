package enginepage

import (
	"maps"
	"strings"
	"testing"
)

func TestGatewaysCountsOfRequests(t *testing.T) {
	for page, want := range map[string]map[string]float64{
		"# TYPE vllm:num_incoming_requests_total counter\n":   {},
		`vllm:num_incoming_requests_total{model="a"} 3`:       {"a": 3},
		`smg_http_requests_total{path="/v1/models"} 9`:        {},
		`dynamo_frontend_requests_started_total{model="a"} 1`: {"a": 1},
		`smg_router_requests_total{model="a",streaming="false"} 1
smg_router_requests_total{model="a",streaming="true"} 2`: {"a": 3},
		`litellm_proxy_total_requests_metric_total{requested_model="a",user_agent="llmload/devel"} 294.0
litellm_proxy_total_requests_metric_total{requested_model="a",user_agent="curl/7.88.1"} 2.0
litellm_proxy_total_requests_metric_total{requested_model="",route="/metrics"} 1.0`: {"a": 2},
		`vllm:num_requests_running{model_name="a"} 4`: nil,
	} {
		read, err := Read(strings.NewReader(page), Options{Requests: true})
		if err != nil || !maps.Equal(read.Requests, want) || (read.Requests == nil) != (want == nil) {
			t.Errorf("%s\ngives %+v, %v; want %v", page, read, err, want)
		}
	}
	if _, err := Read(strings.NewReader(`smg_router_requests_total{model="a"} 1`), Options{}); err == nil {
		t.Error("a gateway's page passed for an engine's")
	}
}
