package push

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

	"github.com/llmload/llmload/collector/internal/fixture"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/config"
)

func newTestPusher(t *testing.T, c Config, receive http.HandlerFunc) (*Pusher, *fixture.Log) {
	t.Helper()
	receiver := httptest.NewServer(receive)
	t.Cleanup(receiver.Close)
	c.URL, c.Interval = strings.Replace(c.URL, "HOST", receiver.Listener.Addr().String(), 1), minInterval
	registry, log := prometheus.NewRegistry(), &fixture.Log{}
	registry.MustRegister(
		prometheus.NewGauge(prometheus.GaugeOpts{Name: "a", ConstLabels: prometheus.Labels{"zone": "own"}}),
		prometheus.NewGauge(prometheus.GaugeOpts{
			Name:        "llmload_target_replicas",
			ConstLabels: prometheus.Labels{"target": "t", "team": "x"},
		}),
	)
	pusher, err := New(c, registry, log.Logger())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		_ = pusher.Close(ended)
	})
	return pusher, log
}

func TestPushSendsHeadersAndLabels(t *testing.T) {
	pages := make(chan string, 2)
	pusher, _ := newTestPusher(t, Config{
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
		if err := pusher.push(t.Context()); err != nil {
			t.Fatal(err)
		}
		fixture.WantLines(t, <-pages,
			fmt.Sprintf(`a{zone="own",instance=%q,job="llmload",note="a \"b\", c"} 0`, host),
			fmt.Sprintf(`up{instance=%q,job="llmload",note="a \"b\", c",zone="extra"} 1`, host))
	}
}

func TestAPushNamesItsSiteAndTargets(t *testing.T) {
	pages := make(chan string, 1)
	c := Config{URL: "http://HOST", Labels: map[string]string{"site": "fra", "instance": "i", "pod": "p", "node": "n"}}
	pusher, _ := newTestPusher(t, c, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := gzip.NewReader(r.Body)
		page, _ := io.ReadAll(body)
		pages <- string(page)
	})
	if err := pusher.push(t.Context()); err != nil {
		t.Fatal(err)
	}
	const rest = `pushed_as="job=llmload,site=fra",instance="i",job="llmload",node="n",pod="p",site="fra"} 1`
	fixture.WantLines(t, <-pages, `llmload_pushing{`+rest, `llmload_target_pushed{target="t",team="x",`+rest)
}

func TestAFailingReceiverIsLoggedOnceWithoutSecrets(t *testing.T) {
	for _, remoteWrite := range []bool{false, true} {
		pushes := make(chan struct{}, 100)
		pusher, log := newTestPusher(t, Config{
			URL:         "http://secret-user:secret-password@HOST/import/?token=secret-query",
			RemoteWrite: remoteWrite,
			Headers:     map[string]config.Secret{"X-Key": "Token secret-header"},
		}, func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password == "" || r.RequestURI != "/import/?token=secret-query" {
				t.Errorf("the push went to %s, with the password %q", r.RequestURI, password)
			}
			http.Error(
				w,
				fmt.Sprint("no such tenant ", r.URL, r.Header["X-Key"], r.Header["Authorization"]),
				http.StatusForbidden,
			)
			pushes <- struct{}{}
		})
		ctx, stop := context.WithCancel(t.Context())
		go func() {
			for range 4 {
				<-pushes
			}
			stop()
		}()
		pusher.Run(ctx)
		if text := log.String(); strings.Count(text, "no such tenant") != 1 || strings.Contains(text, "secret-") ||
			strings.Contains(text, "c2VjcmV0") {
			t.Errorf("the log is:\n%s", text)
		}
	}
}

func TestAPushGivesUpOnAHungReceiver(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	pusher, _ := newTestPusher(t, Config{URL: "http://HOST"}, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		stop()
		<-r.Context().Done()
	})
	if err := pusher.push(ctx); err == nil {
		t.Error("a push that never ended counted as done")
	}
}

func TestConfigFaults(t *testing.T) {
	const address = "http://127.0.0.1:1"
	for want, faulty := range map[string]Config{
		"URL":      {URL: "hunter2@host:1", Interval: time.Second},
		"interval": {URL: address},
		"header": {
			URL:      address,
			Interval: time.Second,
			Headers:  map[string]config.Secret{"Bearer hunter2": ""},
		},
		"not a valid label": {URL: address, Interval: time.Second, Labels: map[string]string{"a-b": "c"}},
		"llmload's own":     {URL: address, Interval: time.Second, Labels: map[string]string{"target": "c"}},
	} {
		if err := faulty.Validate(); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestARedirectedPushArrivesWholeAtItsOriginOrFails(t *testing.T) {
	other := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a push went to another origin") }),
	)
	defer other.Close()
	for _, c := range []struct {
		status   int
		location string
		arrives  bool
	}{{301, "/new", false}, {302, "/new", false}, {308, "/new", true}, {307, other.URL + "/new", false}} {
		pusher, _ := newTestPusher(
			t,
			Config{URL: "http://HOST/old", Headers: map[string]config.Secret{"X-Key": "key"}},
			func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/old" {
					http.Redirect(w, r, c.location, c.status)
				} else if r.ContentLength <= 0 {
					t.Errorf("after a %d, the push is empty", c.status)
				}
			},
		)
		if err := pusher.push(t.Context()); (err == nil) != c.arrives ||
			err != nil && !strings.Contains(err.Error(), "/new") {
			t.Errorf("%d to %s: %v", c.status, c.location, err)
		}
	}
}
