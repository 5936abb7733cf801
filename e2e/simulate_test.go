//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func postCompletion(to *server) (string, error) {
	request, err := http.NewRequest(http.MethodPost, to.url+"/v1/chat/completions", strings.NewReader(`{"messages":[{"role":"user","content":"Hello"}],"max_tokens":5}`))
	if err != nil {
		return "", err
	}
	return fetchWith(&http.Client{Timeout: patience}, request)
}

func TestSimulateServesFailsAndStops(t *testing.T) {
	t.Parallel()
	simulator := startSimulator(t, "--model=mine", "--fault=server_error")
	prometheus := prometheus2.start(t, "classic", scrapeEverySecond(simulator.address))
	if _, err := postCompletion(simulator); err == nil || !strings.Contains(err.Error(), "500") {
		t.Errorf("with the fault: %v", err)
	}
	simulator.must(http.MethodDelete, "/-/fault")
	if _, err := postCompletion(simulator); err != nil {
		t.Errorf("without the fault: %v", err)
	}
	prometheus.await(`vllm:generation_tokens_total{model_name="mine"} == 5`)
	if code := simulator.stop(); code != 0 || !strings.Contains(simulator.log(), simulator.url) {
		t.Errorf("exit code %d; it must be 0, and the address printed", code)
	}
}

func TestTheTinyModelRunsToItsCap(t *testing.T) {
	llama := startLlamaCpp(t)
	if reply, err := postCompletion(llama); err != nil || !strings.Contains(reply, `"completion_tokens":5`) {
		t.Errorf("got %s, %v", reply, err)
	}
}

func TestEachSimulatedFaultGetsItsClass(t *testing.T) {
	t.Parallel()
	classes := map[string]string{
		"rate_limit": "rate_limited", "server_error": "server_error", "unauthorized": "auth",
		"hang": "first_token_timeout", "stall": "stall", "cut": "truncated", "stream_error": "stream_error",
	}
	var config strings.Builder
	config.WriteString("profiles: [{name: chat, load: {rate: 2}, dataset: {output_tokens: 4}, request: {first_token_timeout: 2s, stall_timeout: 2s}}]\ntargets:\n")
	for fault := range classes {
		fmt.Fprintf(&config, "  - {name: %s, url: %q}\n", fault, startSimulator(t, "--fault="+fault).url)
	}
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", config.String()))
	for fault, class := range classes {
		daemon.awaitMetric(1, "llmload_errors_total", "target="+fault, "class="+class)
	}
	if successes := daemon.scrape().sum("llmload_requests_total", "outcome=success"); successes > 0 {
		t.Errorf("%v requests to broken servers succeeded", successes)
	}
}
