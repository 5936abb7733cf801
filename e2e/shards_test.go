//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"
)

func startThreeShards(t *testing.T, configFlag string) (shards []*server) {
	for index := range 3 {
		shards = append(shards, startLLMLoad(t, configFlag, fmt.Sprint("--shard.index=", index), "--shard.count=3"))
	}
	return shards
}

// arrivalLog is a proxy that notes each POST on its way to a server.
type arrivalLog struct {
	mu     sync.Mutex
	times  []time.Time
	bodies map[string]bool
}

func startArrivalLog(t *testing.T, behind *server) (log *arrivalLog, address string) {
	log = &arrivalLog{bodies: make(map[string]bool)}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind.address})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && r.Method == http.MethodPost {
			log.mu.Lock()
			log.times, log.bodies[string(body)] = append(log.times, time.Now()), true
			log.mu.Unlock()
			r.Body = io.NopCloser(bytes.NewReader(body))
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return log, front.URL
}

func TestShardsShareAStaticTarget(t *testing.T) {
	const rate, window = 30, 30 * time.Second
	log, address := startArrivalLog(t, startSimulator(t))
	shards := startThreeShards(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: one, url: %q}]
profiles: [{name: default, load: {type: constant, rate: %d}, dataset: {prompt_tokens: 32, output_tokens: 2}}]`, address, rate)))
	for _, shard := range shards {
		shard.awaitMetric(1, "llmload_requests_total", "outcome=success")
	}
	start := time.Now()
	time.Sleep(window)
	var exporters, configured float64
	for _, shard := range shards {
		scraped := shard.scrape()
		exporters += scraped.sum("llmload_server_up")
		configured += scraped.sum("llmload_configured_requests_per_second")
	}
	if exporters != 1 || math.Abs(configured-rate) > 1e-6 {
		t.Errorf("%v shards export the server's metrics, and their rates add up to %v", exporters, configured)
	}

	log.mu.Lock()
	defer log.mu.Unlock()
	if len(log.bodies) != len(log.times) {
		t.Errorf("%d requests had only %d prompts", len(log.times), len(log.bodies))
	}
	var gaps []time.Duration
	for i, at := range log.times[1:] {
		if at.After(start) && at.Sub(start) <= window {
			gaps = append(gaps, at.Sub(log.times[i]))
		}
	}
	if sent := float64(len(gaps)) / window.Seconds(); math.Abs(sent/rate-1) > 0.02 {
		t.Fatalf("the shards sent %.2f requests a second, want %d", sent, rate)
	}
	// If just two shards were in lock-step, a third of the gaps would be near zero.
	slices.Sort(gaps)
	quartile := gaps[len(gaps)/4]
	if t.Logf("%d requests in %s; a quarter of the gaps are under %s", len(gaps), window, quartile); quartile < time.Second/rate/3 {
		t.Error("the shards send in lock-step")
	}
}

func TestShardsSplitDiscoveredReplicas(t *testing.T) {
	t.Parallel()
	var replicas []string
	for range 6 {
		replicas = append(replicas, startSimulator(t).address)
	}
	shards := startThreeShards(t, discoveringConfig(t, fileDiscoveryOf(t, replicas...)))
	eventually(t, "each replica to have one shard", func() error {
		var owned []string
		var scrapes float64
		for _, shard := range shards {
			scraped := shard.scrape()
			if known := scraped.sum("llmload_target_replicas"); int(known) != len(replicas) {
				return fmt.Errorf("a shard knows of %v replicas", known)
			}
			for _, name := range scraped.replicas() {
				if scraped.sum("llmload_requests_total", "replica="+name, "outcome=success") == 0 {
					return fmt.Errorf("%s has series in a shard that sends it nothing", name)
				}
				owned = append(owned, name)
			}
			scrapes += scraped.sum("llmload_server_up")
		}
		if slices.Sort(owned); !slices.Equal(owned, slices.Sorted(slices.Values(replicas))) || int(scrapes) != len(replicas) {
			return fmt.Errorf("the shards probe %v, and scrape %v servers", owned, scrapes)
		}
		return nil
	})
}
