package scrape_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/collector/scrape"
)

func liveHeap() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc)
}

// BenchmarkServerFleet is one round of scrapes of 1,000 replicas with a 60 KB vLLM page each, and
// one collection of them, without the network.
func BenchmarkServerFleet(b *testing.B) {
	page := fixture.EnginePage(b, "vllm-0.10.2")
	page = (page + strings.ReplaceAll(page, "vllm:", "vllm:more_"))[:60_000]
	server := (&fixture.Engine{Page: page[:strings.LastIndexByte(page, '\n')]}).Server("t")
	before := liveHeap()
	replicas := make([]scrape.Server, 1000)
	for i := range replicas {
		replicas[i] = server
		replicas[i].Replica = strconv.Itoa(i)
	}
	servers := collector.NewServers(func(scrape.ID) {})
	servers.Sync(replicas)
	round := scrape.Round(replicas, servers.Keep)
	registry := prometheus.NewRegistry()
	registry.MustRegister(servers)
	b.ReportAllocs()
	for b.Loop() {
		round(b.Context())
		if families, err := registry.Gather(); err != nil || len(families) < 10 {
			b.Fatal(len(families), err)
		}
	}
	b.ReportMetric((liveHeap()-before)/(1<<20), "MiB-kept")
	runtime.KeepAlive(servers)
	runtime.KeepAlive(round)
}
