package simulator

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

func serverOf(t *testing.T, modelName string) *Server {
	t.Helper()
	config := DefaultConfig()
	config.Models = []string{modelName}
	config.Ranks = 2
	server, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func pageOf(server *Server) string {
	recorder := httptest.NewRecorder()
	server.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return recorder.Body.String()
}

func TestThePageLooksLikeVLLMs(t *testing.T) {
	server := serverOf(t, "m")
	server.metrics.ttft.Update(0.03)
	page := pageOf(server)
	for _, line := range []string{
		`# HELP vllm:num_requests_running Requests in the batch.`,
		`# TYPE vllm:num_requests_running gauge`,
		`vllm:num_requests_running{engine="1",model_name="m"} 0`,
		`# TYPE vllm:request_success_total counter`,
		`vllm:request_success_total{engine="0",finished_reason="stop",model_name="m"} 0`,
		`# TYPE vllm:time_to_first_token_seconds histogram`,
		`vllm:time_to_first_token_seconds_bucket{engine="0",model_name="m",le="0.02"} 0`,
		`vllm:time_to_first_token_seconds_bucket{engine="0",model_name="m",le="0.04"} 1`,
		`vllm:time_to_first_token_seconds_bucket{engine="0",model_name="m",le="+Inf"} 1`,
		`vllm:time_to_first_token_seconds_sum{engine="0",model_name="m"} 0.03`,
	} {
		if !strings.Contains(page, "\n"+line+"\n") {
			t.Errorf("the page lacks %s", line)
		}
	}
}

func TestServersInOneProcessCountApart(t *testing.T) {
	busy, idle := serverOf(t, "m"), serverOf(t, "m")
	before := pageOf(idle)
	busy.metrics.outputTokens.Inc()
	busy.metrics.ttft.Update(1)
	if after := pageOf(idle); after != before {
		t.Errorf("the idle server's page became:\n%s", after)
	}
}

func TestAnyModelNameSurvivesAsALabel(t *testing.T) {
	for _, name := range []string{`a"b`, `a\`, `a\"`, "a\nb\tc", `{a="b",c}`, "模型 %d", "a\xff"} {
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(strings.NewReader(pageOf(serverOf(t, name))))
		if err != nil {
			t.Fatalf("%q: %v", name, err)
		}
		labels := families["vllm:inter_token_latency_seconds"].GetMetric()[0].GetLabel()
		if got := labels[1].GetValue(); got != strings.ToValidUTF8(name, "?") {
			t.Errorf("%q came back as %q", name, got)
		}
	}
}
