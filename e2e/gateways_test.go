//go:build e2e

package e2e

import (
	"strings"
	"testing"
	"time"
)

const (
	// quick leaves a busy machine three seconds before its silence is an outage.
	quick = 30
	// briefly is longer than Alertmanager waits to tell of a change to a group.
	briefly = 6 * time.Minute
	// slowBy misses the SLO, and is many times what a busy machine adds.
	slowBy = 2500 * time.Millisecond

	liteLLMKeys = "model: tiny, api_key: " + liteLLMKey
)

// TestGatewaysInQuickDrills has the incidents that CI has time for. `make gateways` runs the others as well.
func TestGatewaysInQuickDrills(t *testing.T) {
	// Go starts them in this order, so the longest are first.
	for _, c := range []struct {
		name string
		run  func(*testing.T, time.Duration)
	}{
		{"slow backend behind smg", slowBackendBehindSMG},
		{"LiteLLM falls back", liteLLMFallsBack},
		{"last prefill worker dies", lastPrefillWorkerDies},
		{"vllm-router dies", vllmRouterDies},
		{"backends of smg die", backendsOfSMGDie},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.run(t, briefly)
		})
	}
}

func slowBackendBehindSMG(t *testing.T, lasts time.Duration) {
	backends := startBackends(t, 3)
	router := startSMG(t, "round_robin", backends)
	d := startDrill(t, quick, paired(t, router.server, "", backends)+chatAt(6))
	d.wantWholePhases("prefill", "path")

	slow := backends[1]
	slow.slow(slowBy)
	d.wantOne(slowReplica(slow.address, lasts))
}

func slowReplica(name string, lasts time.Duration) incident {
	return incident{
		alert:  "LLMLoadReplicaSlow",
		labels: map[string]string{"replica": name},
		words:  []string{name},
		lasts:  lasts,
	}
}

func liteLLMFallsBack(t *testing.T, lasts time.Duration) {
	// With one primary, LiteLLM would wait for seconds between its tries, which at this speed is an outage.
	primaries, spare := startBackends(t, 2), startBackend(t, "spare-0", "spare")
	gateway := startLiteLLMOver(t, append(primaries, spare), retriesAndFallback)
	d := startDrill(t, quick, alone(gateway, liteLLMKeys)+chatAt(4))
	if share := d.wantPhases("path"); share <= 0 || share >= 1 {
		t.Errorf("LiteLLM's overhead is %.2f times the TTFT", share)
	}

	for _, b := range primaries {
		b.kill()
	}
	d.wantOne(spareAnswers(lasts))
	scraped := d.daemon.scrape()
	if scraped.sum("llmload_remarks_total", "reason=fallback", "replica="+spare.name) == 0 {
		t.Error("no reply of the spare's has the remark fallback")
	}
	if timed := scraped.sum("llmload_time_to_first_token_seconds", "replica="+spare.name); timed > 0 {
		t.Errorf("%v of the spare's timings are among the model's", timed)
	}
}

func spareAnswers(lasts time.Duration) incident {
	return incident{
		alert:  "LLMLoadModelChanged",
		labels: map[string]string{"target": "gateway"},
		words:  []string{"A spare is answering"},
		lasts:  lasts,
	}
}

func vllmRouterDies(t *testing.T, lasts time.Duration) {
	backends := startBackends(t, 2)
	router := startVLLMRouter(t, "round_robin", backends)
	d := startDrill(t, quick, paired(t, router.server, readsMetrics, backends)+chatAt(4))
	d.wantNothingFromTheRoutersPage()

	router.kill()
	d.wantOne(outageAt("gateway", lasts))
}

// readsMetrics has a target back off at the first request that waits.
const readsMetrics = "server_metrics: {interval: 500ms}, backoff: {max_waiting: 1}"

// wantNothingFromTheRoutersPage is for vllm-router, whose /metrics is a different worker's each time.
func (d drill) wantNothingFromTheRoutersPage() {
	d.t.Helper()
	for family := range d.daemon.scrape() {
		ofTheScrape := family == "llmload_server_up" || family == "llmload_server_mixed_replicas" ||
			strings.HasPrefix(family, "llmload_server_scrape")
		if !strings.HasPrefix(family, "llmload_server_") || ofTheScrape {
			continue
		}
		if ever, err := d.query(`last_over_time(` + family + `{target="gateway"}[1d])`); len(ever) > 0 || err != nil {
			d.t.Errorf("one worker's %s was taken for the router's: %v, %v", family, ever, err)
		}
	}
	scraped := d.daemon.scrape()
	if skipped := scraped.sum("llmload_requests_skipped_total", "target=gateway", "reason=backoff"); skipped > 0 {
		d.t.Errorf("%v requests gave way to one worker's queue", skipped)
	}
	if scraped.sum("llmload_blind", "target=gateway", "what=backoff") == 0 {
		d.t.Error("llmload does not say that its backoff is blind")
	}
}

func backendsOfSMGDie(t *testing.T, lasts time.Duration) {
	backends := startBackends(t, 2)
	router := startSMG(t, "cache_aware", backends)
	d := startDrill(t, quick, paired(t, router.server, "", backends)+chatAt(4))

	for _, b := range backends {
		b.kill()
	}
	d.wantOne(outageAt("backends", lasts))
}

func outageAt(hop string, lasts time.Duration) incident {
	return incident{
		alert:  "LLMLoadTargetDown",
		labels: map[string]string{"hop": hop},
		words:  []string{"The fault is in the " + hop},
		lasts:  lasts,
	}
}

// Decode workers do not prefill in its place, and the refusals name nobody.
func lastPrefillWorkerDies(t *testing.T, lasts time.Duration) {
	if !isolate(t) {
		return
	}
	frontend := startDynamo(t, "kv", dynamoPrefill, dynamoDecode)
	d := startDrill(t, quick, alone(frontend.server, "")+chatAt(4))
	d.daemon.awaitMetric(1, "llmload_requests_total", "replica="+frontend.workers[1].id, "outcome=success")
	d.wantWholePhases("queue", "prefill", "kv_transfer", "path")

	frontend.workers[0].kill()
	d.wantOne(incident{alert: "LLMLoadTargetDown", words: []string{"gateway is not answering"}, lasts: lasts})
}
