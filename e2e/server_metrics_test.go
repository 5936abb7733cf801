//go:build e2e

package e2e

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

func TestServerMetricsBehindALoadBalancerAreWithheld(t *testing.T) {
	t.Parallel()
	replicas := []*server{startLlamaCpp(t), startLlamaCpp(t)}
	var scrapes atomic.Int64
	balancer := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: replicas[scrapes.Add(1)%2].address})
	}})
	t.Cleanup(balancer.Close)
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets:
  - {name: direct, url: %q, server_metrics: {interval: 500ms}}
  - {name: balanced, url: %[1]q, server_metrics: {interval: 500ms, url: "%s/metrics"}}
profiles: [{name: default, load: {rate: 2}, dataset: {prompt_tokens: 32, output_tokens: 4}}]`, replicas[0].url, balancer.URL)))
	daemon.awaitMetric(1, "llmload_server_mixed_replicas", "target=balanced")
	scraped := daemon.awaitMetric(20, "llmload_server_output_tokens_total", "target=direct")
	if scraped.sum("llmload_server_mixed_replicas", "target=direct") != 0 || len(scraped["llmload_server_output_tokens_total"].GetMetric()) != 1 {
		t.Errorf("got %v and %v", scraped["llmload_server_mixed_replicas"], scraped["llmload_server_output_tokens_total"])
	}
}
