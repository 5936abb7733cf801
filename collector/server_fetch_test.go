package collector

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/config"
)

func mustParseURL(t *testing.T, text string) *url.URL {
	t.Helper()
	parsed, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestMetricsURL(t *testing.T) {
	for _, test := range []struct{ target, address, configured, want string }{
		{"http://vllm:8000", "", "", "http://vllm:8000/metrics"},
		{"https://gateway/team/?v=1", "", "", "https://gateway/team/metrics?v=1"},
		{"http://vllm:8000", "", "http://other:9090/m", "http://other:9090/m"},
		{"http://vllm:8000", "pod:81", "", "http://pod:81/metrics"},
		{"http://vllm:8000", "pod:81", "http://vllm:8000/m", "http://pod:81/m"},
		{"http://vllm:8000", "pod:81", "http://vllm/m", "http://pod:81/m"},
		{"http://vllm:8000", "[::1]:81", "http://vllm:9090/m", "http://[::1]:9090/m"},
	} {
		server := Server{Address: test.address, Base: mustParseURL(t, test.target), ConfiguredBase: mustParseURL(t, test.target), Config: ServerConfig{URL: test.configured}}
		if test.address != "" {
			server.Base.Host = test.address
		}
		if got, err := server.metricsURL(); err != nil || got.String() != test.want {
			t.Errorf("%+v: got %v, %v", test, got, err)
		}
	}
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
	server := Server{Base: mustParseURL(t, target.URL), Client: client}
	for address, want := range map[string]float64{"": 1, target.URL + "/?to=/metrics/": 1, other.URL: 0} {
		server.Config.URL = address
		snapshot, err := ScrapeOnce(t.Context(), server)
		if got := snapshot.Values["llmload_server_requests_waiting"]; err != nil || got != want {
			t.Errorf("%q: %v keys, %v", address, got, err)
		}
	}
	server.Config.URL = target.URL + "/?to=" + other.URL
	if _, err := ScrapeOnce(t.Context(), server); err == nil || !strings.Contains(err.Error(), "307") {
		t.Errorf("a redirect to another origin gave %v", err)
	}
}

func TestScrapeErrorsHoldNoSecrets(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	address := strings.Replace(closed.URL, "//", "//hunter2:hunter2@", 1) + "/metrics?key=hunter2"
	snapshot, err := ScrapeOnce(t.Context(), Server{Config: ServerConfig{URL: address}})
	if err == nil || strings.Contains(err.Error(), "hunter2") || snapshot.URL != closed.URL+"/metrics?key=xxx" {
		t.Errorf("got %q, %v", snapshot.URL, err)
	}
}

func TestScrapeOnceAddsUpEngines(t *testing.T) {
	snapshot, err := ScrapeOnce(t.Context(), (&fakeEngine{page: enginePage(t, "sglang")}).server("t"))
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

func TestServerConfigFaults(t *testing.T) {
	for key, faulty := range map[string]ServerConfig{
		"enabled":  {Enabled: "maybe", Interval: time.Second},
		"interval": {Enabled: "auto", Interval: time.Millisecond},
		"url":      {Enabled: "auto", Interval: time.Second, URL: "user:hunter2@vllm:8000"},
	} {
		if err := faulty.Validate(); err == nil || !strings.HasPrefix(err.Error(), key+": ") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
