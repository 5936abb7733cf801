//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

// llama.cpp closes a connection just after a streamed reply, though it has promised to keep it.
func TestBackToBackRequestsToLlamaCppAllSucceed(t *testing.T) {
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: llama, url: %q}]
profiles: [{name: chat, load: {type: concurrency, concurrency: 2}, dataset: {prompt_tokens: 128, output_tokens: 8}}]
`, startLlamaCpp(t).url)))
	daemon.awaitMetric(300, "llmload_requests_total")
	counted := daemon.settle()
	if failed := counted.sum("llmload_errors_total"); failed > 0 {
		t.Errorf("%v of %v requests to a healthy server were called errors", failed, counted.sum("llmload_requests_total"))
	}
}
