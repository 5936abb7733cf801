//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// startCanaryOn runs the daemon on a gateway. more has further keys of its target.
func startCanaryOn(t *testing.T, gateway *server, more string) *server {
	return startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: gateway, url: %q, %s}]
profiles: [{name: chat, load: {concurrency: 2}, dataset: {prompt_tokens: 64, output_tokens: 8}}]`, gateway.url, more)))
}

// wantOnlySuccesses lets the daemon send twenty more requests, and leaves it paused.
func wantOnlySuccesses(t *testing.T, daemon *server) {
	t.Helper()
	before := daemon.scrape().sum("llmload_requests_total")
	daemon.must(http.MethodPost, "/-/resume")
	daemon.awaitMetric(before+20, "llmload_requests_total")
	scraped := daemon.settle()
	all, good := scraped.sum("llmload_requests_total"), scraped.sum("llmload_requests_total", "outcome=success")
	if good != all {
		t.Errorf("%v of %v requests succeeded", good, all)
	}
}

func wantTrafficAt(backends ...*backend) {
	for _, b := range backends {
		b.engine.awaitMetric(1, "llamacpp:tokens_predicted_total")
	}
}

func TestBackendsCanBeProbedDirectly(t *testing.T) {
	t.Parallel()
	backends := startBackends(t, 2)
	daemon := startCanaryOn(t, backends[0].engine, "discovery: "+backendDiscovery(t, backends))
	awaitReplicas(daemon, backends[0].address, backends[1].address)
	wantOnlySuccesses(t, daemon)

	backends[0].kill()
	backends[1].fail(http.StatusInternalServerError)
	daemon.must(http.MethodPost, "/-/resume")
	daemon.awaitMetric(1, "llmload_errors_total", "replica="+backends[0].address, "class=connect")
	scraped := daemon.awaitMetric(1, "llmload_errors_total", "replica="+backends[1].address, "class=server_error")
	for _, b := range backends {
		b.mend()
		good := []string{"replica=" + b.address, "outcome=success"}
		daemon.awaitMetric(scraped.sum("llmload_requests_total", good...)+1, "llmload_requests_total", good...)
	}
}

func TestTrafficPassesARouter(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(testing.TB, string, []*backend, ...string) *gatewayRouter{
		"smg":         startSMG,
		"vllm-router": startVLLMRouter,
	} {
		t.Run(name, func(t *testing.T) {
			backends := startBackends(t, 3)
			router := start(t, "cache_aware", backends)
			daemon := startCanaryOn(t, router.server, "")
			wantOnlySuccesses(t, daemon)

			router.restart("round_robin")
			backends[0].slow(100 * time.Millisecond)
			wantOnlySuccesses(t, daemon)
			wantTrafficAt(backends...)
		})
	}
}

func TestTrafficPassesLiteLLMAndItsFallback(t *testing.T) {
	t.Parallel()
	primaries, spare := startBackends(t, 2), startBackend(t, "spare-0", "spare")
	gateway := startLiteLLMOver(t, append([]*backend{spare}, primaries...), retriesAndFallback)
	daemon := startCanaryOn(t, gateway, "model: tiny, api_key: "+liteLLMKey)
	wantTrafficAt(primaries...)
	wantOnlySuccesses(t, daemon)

	for _, b := range primaries {
		b.kill()
	}
	wantOnlySuccesses(t, daemon)
	wantTrafficAt(spare)
}

func TestTrafficPassesDynamo(t *testing.T) {
	t.Parallel()
	for name, roles := range map[string][]string{
		"aggregated": {dynamoAggregated, dynamoAggregated},
		"split":      {dynamoPrefill, dynamoDecode},
	} {
		t.Run(name, func(t *testing.T) {
			if !isolate(t) {
				return
			}
			frontend := startDynamo(t, "kv", roles...)
			daemon := startCanaryOn(t, frontend.server, "")
			prometheus := prometheus2.start(t, "classic", scrapeEverySecond(daemon.address))
			wantOnlySuccesses(t, daemon)

			frontend.workers[1].slow(20 * time.Millisecond)
			wantOnlySuccesses(t, daemon)
			prometheus.await(`sum(llmload_requests_total{model="smol", outcome="success"}) >= 40`)
		})
	}
}
