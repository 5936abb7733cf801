package scrape

import (
	"net/url"
	"strings"
	"testing"
	"time"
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
		server := Server{
			Address:        test.address,
			Base:           mustParseURL(t, test.target),
			ConfiguredBase: mustParseURL(t, test.target),
			Config:         Config{URL: test.configured},
		}
		if test.address != "" {
			server.Base.Host = test.address
		}
		if got, err := server.metricsURL(); err != nil || got.String() != test.want {
			t.Errorf("%+v: got %v, %v", test, got, err)
		}
	}
}

func TestConfigFaults(t *testing.T) {
	for key, faulty := range map[string]Config{
		"enabled":  {Enabled: "maybe", Interval: time.Second},
		"interval": {Enabled: "auto", Interval: time.Millisecond},
		"url":      {Enabled: "auto", Interval: time.Second, URL: "user:hunter2@vllm:8000"},
	} {
		if err := faulty.Validate(); err == nil || !strings.HasPrefix(err.Error(), key+": ") ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
