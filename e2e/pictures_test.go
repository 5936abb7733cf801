//go:build e2e && pictures

package e2e

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// TestPictures stages an incident on 1, 5 and 200 replicas and on 30 models, and draws the dashboards into
// $LLMLOAD_PICTURES.
func TestPictures(t *testing.T) {
	roomy := []string{"--max-batch=256", "--decode-per-request=0s", "--prefill=2ms", "--prefill-per-token=0s"}
	healthy, slow, failing := startSimulator(t, roomy...), startSimulator(t, roomy...), startSimulator(t, roomy...)
	replicas := func(count int) string {
		var groups []string
		for i := range count {
			behind := cmp.Or(map[int]*server{1: slow, 2: failing}[i], healthy)
			forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind.address})
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				// Without this, Go's proxy cuts off some replies that begin at once.
				_ = http.NewResponseController(w).EnableFullDuplex()
				forward.ServeHTTP(w, r)
			}))
			t.Cleanup(proxy.Close)
			groups = append(groups, fmt.Sprintf("{targets: [%q], labels: {replica: vllm-%d}}", proxy.Listener.Addr(), i))
		}
		return fmt.Sprintf("discovery: {file_sd_configs: [{files: [%q]}]}", writeFile(t, "replicas.yml", "["+strings.Join(groups, ", ")+"]"))
	}
	small := startSimulator(t, "--max-batch=2")
	platform := startThirtyModels(t)
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets:
  - {name: one, url: %q, server_metrics: {interval: 2s}}
  - {name: five, url: %q, %s}
  - {name: many, url: %[2]q, %[4]s}
  - %[5]s
profiles:
  - {name: chat, targets: [one, five], load: {rate: 2}, dataset: {prompt_tokens: 64, output_tokens: 16}}
  - {name: light, targets: [many], load: {type: constant, rate: 0.2}, dataset: {output_tokens: 16}}
  - {name: split, targets: [platform], load: {rate: 15}, dataset: {output_tokens: 4}}
slos: [{name: interactive, ttft: 450ms, tpot: 40ms}]`,
		small.url, healthy.url, replicas(5), replicas(200), platform.target("platform"))))
	prometheus := prometheus2.start(t, "classic", fmt.Sprintf(`
global: {scrape_interval: 5s, evaluation_interval: 5s}
scrape_configs: [{job_name: llmload, static_configs: [{targets: [%q]}]}]
rule_files: [%q]`, daemon.address, writeFile(t, "rules.yml", mustRun(t, llmload, "rules", "--speedup=4"))))

	time.Sleep(80 * time.Second)
	small.must(http.MethodPut, "/-/fault?kind=slow_decode")
	slow.must(http.MethodPut, "/-/fault?kind=slow_prefill&factor=200")
	failing.must(http.MethodPut, "/-/fault?kind=server_error")
	platform.broken.Store(true)
	time.Sleep(100 * time.Second)

	var board atomic.Value
	routes := http.NewServeMux()
	routes.Handle("/api/", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: prometheus.address}))
	routes.Handle("/draw/", http.StripPrefix("/draw", http.FileServer(http.Dir(installedAt("draw")))))
	routes.HandleFunc("/dashboard.json", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		http.ServeFile(w, r, fmt.Sprintf("../dashboards/llmload-%s.json", board.Load()))
	})
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="draw/draw.css"><body><script src="draw/draw.js"></script>`)
	})
	site := httptest.NewServer(routes)
	t.Cleanup(site.Close)
	page := startBrowser(t)
	for name, height := range map[string]int{"slo": 2030, "fleet": 1900, "latency": 2700} {
		board.Store(name)
		for _, target := range []string{"one", "five", "many", "platform"} {
			page.emulate(1500, height, "dark")
			page.visit(site.URL + "/?seconds=180&target=" + target)
			page.await(`location.search.endsWith("`+target+`") && document.title`, "drawn")
			page.photograph(name + "-" + target)
		}
	}
	for name, size := range map[string][2]int{"desktop": {1280, 1500}, "phone": {375, 1900}} {
		page.emulate(size[0], size[1], "light")
		for view, query := range map[string]string{"targets": "", "models": "?target=platform"} {
			page.visit(daemon.url + "/" + query)
			page.await(`location.search == "`+query+`" && document.querySelectorAll(".models").length`, "1")
			page.photograph("status-" + view + "-" + name)
		}
	}
	if len(page.complaints) > 0 {
		t.Errorf("the browser complained: %.2000s", page.complaints)
	}
}

func (b *browser) photograph(name string) {
	time.Sleep(time.Second) // for the canvases
	picture, err := base64.StdEncoding.DecodeString(b.call("Page.captureScreenshot", devtoolsParams{}).Data)
	if err != nil {
		b.t.Fatal(err)
	}
	rewriteFile(b.t, filepath.Join(os.Getenv("LLMLOAD_PICTURES"), name+".png"), string(picture))
}
