//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const dialectCap = 16

// sendInDialect runs the daemon for a few requests, with the model left for it to find.
func sendInDialect(t *testing.T, to *server, api string, stream bool) exposition {
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: real, url: %q, api: %s, server_metrics: {enabled: false}}]
profiles:
  - load: {concurrency: 1}
    dataset: {prompt_tokens: 200, output_tokens: %d}
    request: {stream: %t}
`, to.url, api, dialectCap, stream)))
	daemon.awaitMetric(3, "llmload_requests_total")
	scraped := daemon.settle()
	if all, good := scraped.sum("llmload_requests_total"), scraped.sum("llmload_requests_total", "outcome=success"); good != all {
		t.Fatalf("%v of %v requests succeeded", good, all)
	}
	if scraped.sum("llmload_prompt_tokens_total") == 0 {
		t.Error("the server's count of prompt tokens was not read")
	}
	return scraped
}

// checkGeneratingDialects relies on the tiny model, which always runs to its cap.
func checkGeneratingDialects(t *testing.T, to *server, model string, apis ...string) {
	for _, api := range apis {
		for _, stream := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/stream=%t", api, stream), func(t *testing.T) {
				scraped := sendInDialect(t, to, api, stream)
				requests := scraped.sum("llmload_requests_total", "model="+model)
				if tokens := scraped.sum("llmload_output_tokens_total"); requests < 3 || tokens != requests*dialectCap {
					t.Errorf("%v output tokens in %v requests to %s", tokens, requests, model)
				}
				if timed := scraped.sum("llmload_time_to_first_token_seconds"); stream && timed != requests || !stream && timed != 0 {
					t.Errorf("%v of %v requests have a TTFT", timed, requests)
				}
			})
		}
	}
}

func TestDialectsOfLlamaCpp(t *testing.T) {
	t.Parallel()
	checkGeneratingDialects(t, startLlamaCpp(t), "tiny", "chat", "completions", "responses", "anthropic")
}

func TestEmbeddingsOfLlamaCpp(t *testing.T) {
	t.Parallel()
	scraped := sendInDialect(t, startLlamaCpp(t, "--embeddings", "--pooling", "mean", "--ubatch-size", "2048"), "embeddings", true)
	if tokens, timed := scraped.sum("llmload_output_tokens_total"), scraped.sum("llmload_time_to_first_token_seconds"); tokens+timed != 0 {
		t.Errorf("%v output tokens, and %v requests with a TTFT", tokens, timed)
	}
}

func TestDialectsOfOllama(t *testing.T) {
	t.Parallel()
	ollama := startOllama(t)
	ollama.create("tiny", writeTinyModel(t))
	checkGeneratingDialects(t, ollama.server, "tiny:latest", "ollama", "chat", "completions", "responses", "anthropic")

	result := runProgram(t, llmload, "probe", "--url="+ollama.url, "--api=ollama", "--model=absent")
	if said := result.stdout + result.stderr; result.code == 0 || !strings.Contains(said, "model 'absent' not found") {
		t.Errorf("an unknown model must fail in Ollama's words: %+v", result)
	}
}
