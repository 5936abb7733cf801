//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/llmload/llmload/loadgen/simulator"
)

const soakConfig = `
targets:
  - {name: steady, url: %q, server_metrics: {interval: 1s, passthrough: true}}
  - name: fleet
    url: unused
    labels: {edit: "%d"}
    server_metrics: {interval: 1s}
    discovery: {file_sd_configs: [{files: [%q]}]}
profiles:
  - name: bulk
    targets: [steady]
    load: {type: constant, rate: %d, max_in_flight: 3000}
    dataset: {prompt_tokens: 32, output_tokens: %d}
    request: &deadlines {timeout: 3s, first_token_timeout: 2s, stall_timeout: 1s}
  - name: answers-%d
    targets: [fleet]
    load: {rate: 10}
    dataset: {type: known_answers}
    request: *deadlines
slos: [{name: quick, ttft: %dms}]
`

// soak is a daemon under every kind of trouble at once.
type soak struct {
	t                 *testing.T
	random            *rand.Rand
	rate              int
	servers           []*server
	configFile, found string
}

func (s *soak) startServer(address string) *server {
	cmd := exec.Command(llmload, "simulate", "--web.listen-address="+address, "--max-batch=4096", "--kv-cache-tokens=1000000",
		"--prefill=1ms", "--prefill-per-token=0s", "--decode=1ms", "--decode-per-request=0s")
	return startServer(s.t, cmd, address, "/health")
}

// edit replaces the config and the replicas. Every third config is bad.
func (s *soak) edit(second int) {
	text := fmt.Sprintf(soakConfig, s.servers[0].address, second/5, s.found, s.rate, 2+second%2, second/2, 50+second%7)
	if second%3 == 2 {
		text += "oops: ["
	}
	rewriteFile(s.t, s.configFile, text)
	var groups []string
	for _, replica := range s.servers[1 : 1+s.random.IntN(len(s.servers))] {
		groups = append(groups, fmt.Sprintf(`{"targets": [%q]}`, replica.address))
	}
	rewriteFile(s.t, s.found, "["+strings.Join(groups, ",")+"]")
}

func (s *soak) trouble(second int) {
	kinds, chosen := simulator.FaultKinds(), second%len(s.servers)
	if second%10 == 9 {
		s.servers[chosen].kill()
		s.servers[chosen] = s.startServer(s.servers[chosen].address)
	}
	for _, server := range s.servers {
		// A Retry-After would hold back all traffic for most of its second, so it is kept for the fleet.
		if kind := kinds[second%len(kinds)]; kind != simulator.RateLimit || server != s.servers[0] {
			server.must(http.MethodPut, fmt.Sprintf("/-/fault?kind=%s&share=0.05", kind))
		}
	}
}

// TestSoak runs for LLMLOAD_SOAK, which `make soak` sets, at a rate that makes a million requests in ten minutes.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("LLMLOAD_SOAK"), "40s"))
	if err != nil {
		t.Fatal(err)
	}
	s := &soak{t: t, random: rand.New(rand.NewPCG(1, 1)), rate: 1900, configFile: writeFile(t, "llmload.yml", ""), found: writeFile(t, "replicas.json", "")}
	for range 3 {
		s.servers = append(s.servers, s.startServer(freeAddress(t)))
	}
	s.edit(0)
	launched := time.Now()
	// The receiver of remote writes is down for ten seconds in every twenty.
	var written atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if time.Since(launched)%(20*time.Second) < 10*time.Second {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			written.Add(1)
		}
	}))
	t.Cleanup(receiver.Close)
	daemon := startLLMLoad(t, "--config.file="+s.configFile, "--push.url="+receiver.URL, "--push.protocol=remote-write", "--push.interval=1s")
	started := time.Now()

	second := 0
	runUntil := func(elapsed time.Duration) {
		daemon.must(http.MethodPost, "/-/resume")
		for ; time.Since(started) < elapsed; time.Sleep(time.Second - time.Since(started)%time.Second) {
			second++
			s.edit(second)
			s.trouble(second)
			daemon.scrape()
			daemon.must(http.MethodGet, "/api/v1/requests")
		}
	}
	// Under way, every figure swings with the faults. So they are compared at rest.
	runUntil(length / 3)
	early := s.rest(daemon)
	runUntil(length)
	late := s.rest(daemon)
	t.Logf("at rest after a third: %+v; at the end: %+v", early, late)
	if late.heapMiB > early.heapMiB+8 || late.series > early.series+20 {
		t.Error("the heap or the number of series grows")
	}
	if writes := written.Load(); float64(writes) < length.Seconds()/2 {
		t.Errorf("only %d remote writes arrived", writes)
	}
	s.account(daemon, launched, started)
}

type atRest struct {
	heapMiB, goroutines, descriptors float64
	series                           int
}

// rest pauses the daemon with no replicas, and waits until it has given back what it held.
func (s *soak) rest(daemon *server) (state atRest) {
	s.edit(0)
	rewriteFile(s.t, s.found, "[]")
	daemon.must(http.MethodPost, "/-/reload")
	daemon.settle()
	eventually(s.t, "goroutines, descriptors and replicas to go", func() error {
		scraped := daemon.scrape()
		state = atRest{heapMiB: math.Inf(1), goroutines: scraped.sum("go_goroutines"), descriptors: scraped.sum("process_open_fds")}
		for _, family := range scraped {
			state.series += len(family.GetMetric())
		}
		if state.goroutines > 30 || state.descriptors > 20 || scraped.sum("llmload_target_replicas", "target=fleet") > 0 || scraped["vllm:num_requests_running"] == nil {
			return fmt.Errorf("%+v", state)
		}
		return nil
	})
	// Scraping makes the garbage that brings on the collections.
	for scraped, first := daemon.scrape(), collections(daemon.scrape()); collections(scraped) < first+3; scraped = daemon.scrape() {
		state.heapMiB = min(state.heapMiB, math.Round(scraped.sum("go_memstats_heap_alloc_bytes")/(1<<20)))
	}
	return state
}

func collections(scraped exposition) uint64 {
	return scraped["go_gc_duration_seconds"].GetMetric()[0].GetSummary().GetSampleCount()
}

// account holds the ended and skipped sends against the clock.
func (s *soak) account(daemon *server, launched, started time.Time) {
	least := time.Since(started).Seconds()
	scraped := daemon.scrape()
	most := time.Since(launched).Seconds()
	ended, skipped := scraped.sum("llmload_requests_total", "profile=bulk"), scraped.sum("llmload_requests_skipped_total", "profile=bulk")
	s.t.Logf("%.0f requests, of which %.0f errors and %.0f incomplete; %.0f skipped before the pause", ended,
		scraped.sum("llmload_errors_total", "profile=bulk"), scraped.sum("llmload_requests_total", "profile=bulk", "outcome=incomplete"),
		skipped-scraped.sum("llmload_requests_skipped_total", "profile=bulk", "reason=paused"))
	if planned := (ended + skipped) / float64(s.rate); planned < least-0.2 || planned > most {
		s.t.Errorf("%.2f s of sends are accounted for, after %.2f to %.2f s", planned, least, most)
	}
	if sent := scraped.sum("llmload_schedule_delay_seconds", "profile=bulk"); sent != ended {
		s.t.Errorf("%.0f requests were sent, and %.0f ended", sent, ended)
	}
	if failures := scraped.sum("llmload_errors_total", "profile=bulk"); failures == 0 || failures > ended/2 {
		s.t.Error("the faults must fail some requests, and not most")
	}
}
