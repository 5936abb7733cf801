package scrape_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/common/config"

	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/collector/scrape"
)

func mustParseURL(t *testing.T, text string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestCredentialsStayAtTheTargetsOrigin(t *testing.T) {
	// The queue's length tells whether a key came.
	keyed := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		fmt.Fprintln(w, "tgi_queue_size", len(r.Header.Values("Authorization")))
	})
	target, other := httptest.NewServer(keyed), httptest.NewServer(keyed)
	defer target.Close()
	defer other.Close()
	client, err := config.NewClientFromConfig(config.HTTPClientConfig{BearerToken: "key"}, "test")
	if err != nil {
		t.Fatal(err)
	}
	server := scrape.Server{Base: mustParseURL(t, target.URL), Client: client}
	for address, want := range map[string]float64{"": 1, target.URL + "/?to=/metrics/": 1, other.URL: 0} {
		server.Config.URL = address
		snapshot, err := scrape.Once(t.Context(), server)
		if got := snapshot.Values["llmload_server_requests_waiting"]; err != nil || got != want {
			t.Errorf("%q: %v keys, %v", address, got, err)
		}
	}
	server.Config.URL = target.URL + "/?to=" + other.URL
	if _, err := scrape.Once(t.Context(), server); err == nil || !strings.Contains(err.Error(), "307") {
		t.Errorf("a redirect to another origin gave %v", err)
	}
}

func TestScrapeErrorsHoldNoSecrets(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	address := strings.Replace(closed.URL, "//", "//hunter2:hunter2@", 1) + "/metrics?key=hunter2"
	snapshot, err := scrape.Once(t.Context(), scrape.Server{Config: scrape.Config{URL: address}})
	if err == nil || strings.Contains(err.Error(), "hunter2") || snapshot.URL != closed.URL+"/metrics?key=xxx" {
		t.Errorf("got %q, %v", snapshot.URL, err)
	}
}

func TestOnceAddsUpEngines(t *testing.T) {
	snapshot, err := scrape.Once(t.Context(), (&fixture.Engine{Page: fixture.EnginePage(t, "sglang")}).Server("t"))
	want := map[string]float64{
		"llmload_server_requests_running": 12, "llmload_server_requests_waiting": 10,
		"llmload_server_kv_cache_usage_ratio": 0.75, "llmload_server_output_tokens_total": 120,
		"llmload_server_queue_time_seconds_sum": 1.5, "llmload_server_queue_time_seconds_count": 9,
		"llmload_server_time_to_first_token_seconds_sum": 3, "llmload_server_time_to_first_token_seconds_count": 9,
	}
	if err != nil || snapshot.Engine != "SGLang" || !maps.Equal(snapshot.Values, want) {
		t.Errorf("got %+v, %v", snapshot, err)
	}
}

func TestPagesPastALimitAreRefused(t *testing.T) {
	numbered := func(format string, count int) string {
		var page strings.Builder
		for i := range count {
			fmt.Fprintf(&page, format, i)
		}
		return page.String()
	}
	for want, page := range map[string]string{
		"over 16 MiB":            "tgi_queue_size 1\n" + strings.Repeat("# padding padding\n", 1<<20),
		"limit of 20000":         numbered("tgi_queue_size{a=\"%d\"} 1\n", 20_001),
		"over 256 pairs":         numbered("vllm:num_requests_running{engine=\"%d\"} 1\n", 257),
		"over 256 bytes":         "tgi_queue_size{model=\"" + strings.Repeat("x", 257) + "\"} 1\n",
		"over 32 KiB":            "tgi_queue_size{a=\"" + strings.Repeat("x", 33<<10) + "\"} 1\n",
		"text format":            "tgi_queue_size{model=\"\xff\"} 1\n",
		"no series of an engine": "<html>go_goroutines 3</html>",
	} {
		_, err := scrape.Once(t.Context(), (&fixture.Engine{Page: page}).Server("t"))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSleepAndOddNumbersAreRead(t *testing.T) {
	const queue = "vllm:num_requests_waiting 3\n"
	awake := func(engine, value string) string {
		return `vllm:engine_sleep_state{engine="` + engine + `",sleep_state="awake"} ` + value + "\n"
	}
	for page, asleep := range map[string]bool{
		awake("0", "0.0"):                 true,
		awake("0", "0") + awake("1", "0"): true,
		awake("0", "0") + awake("1", "1"): false,
		awake("0", "1.0"):                 false,
		awake("0", "-nan"):                false,
		`vllm:engine_sleep_state{sleep_state="discard_all"} 0` + "\n": false,
		"vllm:num_requests_running -nan(ind)\n":                       false,
		`vllm:kv_cache_usage_perc{a="} 1"} None 12` + "\n":            false,
	} {
		got, err := scrape.Once(t.Context(), (&fixture.Engine{Page: page + queue}).Server("t"))
		if want := (scrape.State{Read: true, Asleep: asleep, HasQueue: true, Waiting: 3}); got.State != want {
			t.Errorf("%s: got %+v, %v", page, got.State, err)
		}
	}
}

func TestAVersionIsAskedForOnceInTheLifeOfAProcess(t *testing.T) {
	var started, version atomic.Value
	var asked atomic.Int64
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/version" {
			asked.Add(1)
			fmt.Fprintf(w, `{"version": %q}`, version.Load())
			return
		}
		fmt.Fprintln(w, "vllm:num_requests_running 0\nprocess_start_time_seconds", started.Load())
	}))
	defer engine.Close()
	var got []string
	server := scrape.Server{ID: scrape.ID{Replica: "r0"}, Base: mustParseURL(t, engine.URL)}
	round := scrape.Round([]scrape.Server{server}, func(r scrape.Reading) { got = append(got, r.Version) })
	for i, running := range []string{"0.15.1", "0.16.0+cpu", "<b>new</b>"} {
		started.Store(1000 + i)
		version.Store(running)
		round(t.Context())
		round(t.Context())
	}
	want := []string{"0.15.1", "0.15.1", "0.16.0+cpu", "0.16.0+cpu", "", ""}
	if !slices.Equal(got, want) || asked.Load() != 3 {
		t.Errorf("got %q, in %d requests", got, asked.Load())
	}
}
