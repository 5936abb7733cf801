//go:build e2e

package e2e

import (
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
	simulator := startSimulator(t, "--model=mine", "--fault=server_error")
	prometheus := startPrometheus(t, scrapeEverySecond(simulator.address))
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
