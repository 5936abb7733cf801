//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

func TestNothingRestsOnVLLMRoutersMetrics(t *testing.T) {
	t.Parallel()
	router := startVLLMRouter(t, "round_robin", startBackends(t, 3))
	said := mustRun(t, llmload, "probe", "--url="+router.url)
	if !strings.Contains(said, "no: the server's metrics are a different replica's each time") {
		t.Errorf("probe said:\n%s", said)
	}
	daemon := startCanaryOn(t, router.server, "backoff: {}")
	scraped := daemon.awaitMetric(1, "llmload_server_up")
	if scraped.sum("llmload_server_mixed_replicas") != 1 || scraped["llmload_server_output_tokens_total"] != nil {
		t.Errorf("the first reading was trusted: %v", scraped["llmload_server_output_tokens_total"])
	}
	daemon.awaitMetric(1, "llmload_blind", "what=backoff", "reason=mixed_metrics")
}
