//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const victoriaImportPath = "/api/v1/import/prometheus"

func pushingConfig(t *testing.T, more string) string {
	return "--config.file=" + writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: sim, url: %q, server_metrics: {passthrough: true}}]
profiles: [{name: default, load: {rate: 10}, dataset: {prompt_tokens: 32, output_tokens: 4}}]
`, startSimulator(t).url)+more)
}

func TestPushToVictoriaMetrics(t *testing.T) {
	address := freeAddress(t)
	victoria := startServer(t, exec.Command(tool(t, "victoria-metrics"), "-httpListenAddr="+address, "-storageDataPath="+t.TempDir(),
		"-httpAuth.username=canary", "-httpAuth.password=hunter2", "-search.latencyOffset=1ms", "-search.disableCache"), address, "/health")
	headers := writeFile(t, "headers", "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("canary:hunter2")))
	// With an hour between pushes, only the last one can carry the traffic.
	daemon := startLLMLoad(t, pushingConfig(t, ""), "--push.url="+victoria.url+victoriaImportPath,
		"--push.interval=1h", "--push.header-file="+headers, `--push.label=site=a "b", c`)
	daemon.awaitMetric(10, "llmload_requests_total", "outcome=success")
	sent := daemon.settle().sum("llmload_requests_total", "outcome=success")
	if code := daemon.stop(); code != 0 {
		t.Fatalf("the exit code is %d", code)
	}

	victoria.url = (&url.URL{Scheme: "http", User: url.UserPassword("canary", "hunter2"), Host: address}).String()
	for _, expression := range []string{
		fmt.Sprintf(`llmload_requests_total{outcome="success", job="llmload", instance!="", site='a "b", c'} == %v`, sent),
		`histogram_quantile(0.5, llmload_time_to_first_token_seconds_bucket) > 0`,
		`llmload_server_up and on (job, instance) up == 1`,
		`vllm:num_requests_waiting{target="sim"}`,
	} {
		victoria.must(http.MethodGet, "/internal/force_flush")
		prometheusServer{victoria}.await(expression)
	}
}

func TestPushToADeadReceiverSlowsNothing(t *testing.T) {
	daemon := startLLMLoad(t, pushingConfig(t, ""), "--push.url=http://"+freeAddress(t)+victoriaImportPath+"?key=hunter2", "--push.interval=100ms")
	daemon.awaitMetric(30, "llmload_requests_total", "outcome=success")
	if log := daemon.log(); strings.Count(log, "Cannot push") != 1 {
		t.Errorf("the failure was not logged just once")
	}
	if code := daemon.stop(); code != 0 || strings.Contains(daemon.log(), "hunter2") {
		t.Errorf("the exit code is %d, or the log has the key", code)
	}
}

func TestPushReadsLittleOfARefusal(t *testing.T) {
	const endless = 256 << 20
	written := make(chan int64, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
		n, _ := io.CopyN(w, rand.NewChaCha8([32]byte{}), endless)
		select {
		case written <- n:
		default:
		}
	}))
	t.Cleanup(receiver.Close)
	daemon := startLLMLoad(t, pushingConfig(t, ""), "--push.url="+receiver.URL, "--push.interval=1h")
	daemon.awaitLog(`Cannot push.*502`)
	if <-written == endless {
		t.Error("the whole refusal was read")
	}
}

func TestPushRefusesNativeOnlyHistograms(t *testing.T) {
	result := runProgram(t, llmload, pushingConfig(t, "histograms: {classic: false}"), "--web.listen-address="+freeAddress(t), "--push.url=http://"+freeAddress(t))
	if result.code == 0 || !strings.Contains(result.stderr, "classic") {
		t.Errorf("exit code %d: %s", result.code, result.stderr)
	}
}

func TestRemoteWriteOutlastsAnOutageOfPrometheus(t *testing.T) {
	onEachPrometheus(t, func(t *testing.T, release prometheusRelease) {
		prometheus := release.start(t, "native", "global: {scrape_interval: 1m}", "--web.enable-remote-write-receiver", "--enable-feature=exemplar-storage")
		var away atomic.Bool
		var writes atomic.Int64
		gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if away.Load() || writes.Add(1)%5 == 0 {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: prometheus.address}).ServeHTTP(w, r)
			}
		}))
		t.Cleanup(gateway.Close)
		daemon := startLLMLoad(t, pushingConfig(t, ""), "--push.protocol=remote-write", "--push.url="+gateway.URL+"/api/v1/write", "--push.interval=200ms")
		prometheus.await(`histogram_quantile(0.5, llmload_time_to_first_token_seconds{job="llmload"}) > 0.01`)
		prometheus.await(`histogram_quantile(0.5, llmload_time_to_first_token_seconds_bucket) > 0.01`)
		prometheus.awaitExemplar(`llmload_time_to_first_token_seconds`)

		// As many pushes as five minutes have at the default interval.
		away.Store(true)
		time.Sleep(20 * 200 * time.Millisecond)
		away.Store(false)
		daemon.awaitLog("works again")
		prometheus.await(`count_over_time(up[3s] offset 1s) >= 10`)
		sent := daemon.settle().sum("llmload_requests_total", "outcome=success")
		prometheus.await(fmt.Sprintf(`histogram_count(llmload_request_duration_seconds) == %v`, sent))

		daemon.stop()
		if left := must(prometheus.query(`{job="llmload"}`))(t); len(left) > 0 {
			t.Errorf("%d series got no stale marker, such as %s", len(left), left[0].Metric)
		}
		if log := daemon.log() + prometheus.log(); regexp.MustCompile(`(?i)out.of.order|duplicate|400 Bad`).MatchString(log) {
			t.Error("Prometheus refused a write")
		}
	})
}

func TestRemoteWriteToReceiversWithNoNativeHistograms(t *testing.T) {
	address := freeAddress(t)
	victoria := startServer(t, exec.Command(tool(t, "victoria-metrics"), "-httpListenAddr="+address, "-storageDataPath="+t.TempDir(),
		"-search.latencyOffset=1ms", "-search.disableCache"), address, "/health")
	for _, receiver := range []*server{victoria, prometheus2.start(t, "classic", "", "--web.enable-remote-write-receiver").server} {
		daemon := startLLMLoad(t, pushingConfig(t, ""), "--push.protocol=remote-write", "--push.url="+receiver.url+"/api/v1/write", "--push.interval=200ms")
		daemon.awaitMetric(10, "llmload_requests_total", "outcome=success")
		sent := daemon.settle().sum("llmload_requests_total", "outcome=success")
		daemon.stop()
		victoria.must(http.MethodGet, "/internal/force_flush")
		const requests = `llmload_request_duration_seconds_bucket{le="+Inf"}`
		prometheusServer{receiver}.await(fmt.Sprintf(`max_over_time(%s[5m]) == %v`, requests, sent))
	}
}

// TestASiteThatStopsPages runs the rules thirty times as fast. Each site is named for what happens to it.
func TestASiteThatStopsPages(t *testing.T) {
	t.Parallel()
	onEachPrometheus(t, func(t *testing.T, release prometheusRelease) {
		rules := writeFile(t, "rules.yml", mustRun(t, llmload, "rules", "--speedup=30"))
		prometheus := release.start(t, "native", fmt.Sprintf("global: {scrape_interval: 1m}\nrule_files: [%q]", rules),
			"--web.enable-remote-write-receiver")
		config := fmt.Sprintf("--url=%s", startSimulator(t).url)
		flags := func(site string, more ...string) []string {
			return append(more, "--push.protocol=remote-write", "--push.url="+prometheus.url+"/api/v1/write",
				"--push.interval=500ms", "--push.label=site="+site)
		}
		killed := startLLMLoad(t, flags("killed", config)...)
		stopped := startLLMLoad(t, flags("stopped", config)...)
		replaced := startLLMLoad(t, flags("replaced", config)...)
		prometheus.await(`count(llmload:last_push:timestamp) == 3`)

		startLLMLoad(t, flags("replaced", config)...)
		replaced.stop()
		stopped.stop()
		killed.kill()
		const pages = `ALERTS{alertname="LLMLoadProcessDown", alertstate="firing"}`
		prometheus.await(`count(` + pages + ` and on (site) llmload:last_push:timestamp{site=~"killed|stopped"}) == 2`)

		mustRun(t, llmload, flags("stopped", "retire")...)
		left := prometheus.await(pages + ` and on () count(` + pages + `) == 1`)
		all := prometheus.await(`last_over_time(` + pages + `[1h])`)
		if left[0].Metric["site"] != "killed" || len(all) != 2 {
			t.Errorf("of the pages %s, these are left: %s", all, left)
		}
	})
}
