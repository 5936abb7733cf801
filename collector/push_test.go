package collector

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/config"
)

func newTestPusher(t *testing.T, c PushConfig, receive http.HandlerFunc) (*Pusher, *lockedLog) {
	t.Helper()
	receiver := httptest.NewServer(receive)
	t.Cleanup(receiver.Close)
	c.URL, c.Interval = strings.Replace(c.URL, "HOST", receiver.Listener.Addr().String(), 1), minPushInterval
	registry, log := prometheus.NewRegistry(), &lockedLog{}
	registry.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: "a", ConstLabels: prometheus.Labels{"zone": "own"}}))
	pusher, err := NewPusher(c, registry, log.logger())
	if err != nil {
		t.Fatal(err)
	}
	return pusher, log
}

func TestPushSendsHeadersAndLabels(t *testing.T) {
	pages := make(chan string, 2)
	pusher, _ := newTestPusher(t, PushConfig{
		URL:     "http://HOST/import",
		Headers: map[string]config.Secret{"Authorization": "Bearer key"},
		Labels:  map[string]string{"zone": "extra", "note": `a "b", c`},
	}, func(w http.ResponseWriter, r *http.Request) {
		body, err := gzip.NewReader(r.Body)
		if err != nil || r.Method != http.MethodPost || r.Header.Get("Authorization") != "Bearer key" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		page, _ := io.ReadAll(body)
		pages <- string(page)
	})
	host, _ := os.Hostname()
	for range 2 {
		if err := pusher.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		wantLines(t, <-pages,
			fmt.Sprintf(`a{zone="own",instance=%q,job="llmload",note="a \"b\", c"} 0`, host),
			fmt.Sprintf(`up{instance=%q,job="llmload",note="a \"b\", c",zone="extra"} 1`, host))
	}
}

func TestAFailingReceiverIsLoggedOnceWithoutSecrets(t *testing.T) {
	pushes := make(chan struct{}, 100)
	pusher, log := newTestPusher(t, PushConfig{
		URL:     "http://secret-user:secret-password@HOST/import?token=secret-query",
		Headers: map[string]config.Secret{"X-Key": "Token secret-header"},
	}, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint("no such tenant ", r.URL, r.Header["X-Key"], r.Header["Authorization"]), http.StatusForbidden)
		pushes <- struct{}{}
	})
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		for range 3 {
			<-pushes
		}
		stop()
	}()
	pusher.Run(ctx)
	if text := log.String(); strings.Count(text, "no such tenant") != 1 || strings.Contains(text, "secret-") || strings.Contains(text, "c2VjcmV0") {
		t.Errorf("the log is:\n%s", text)
	}
}

func TestFlushGivesUpOnAHungReceiver(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	pusher, _ := newTestPusher(t, PushConfig{URL: "http://HOST"}, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		stop()
		<-r.Context().Done()
	})
	if err := pusher.Flush(ctx); err == nil {
		t.Error("a push that never ended counted as done")
	}
}

func TestPushConfigFaults(t *testing.T) {
	const address = "http://127.0.0.1:1"
	for want, faulty := range map[string]PushConfig{
		"URL":               {URL: "hunter2@host:1", Interval: time.Second},
		"interval":          {URL: address},
		"header":            {URL: address, Interval: time.Second, Headers: map[string]config.Secret{"Bearer hunter2": ""}},
		"not a valid label": {URL: address, Interval: time.Second, Labels: map[string]string{"a-b": "c"}},
		"llmload's own":     {URL: address, Interval: time.Second, Labels: map[string]string{"target": "c"}},
	} {
		if err := faulty.Validate(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", want, err)
		}
	}
}
